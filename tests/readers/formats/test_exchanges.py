"""What an archive says of the request, and of how whole and how new the answer was."""

import gzip
import hashlib
import io
import json

import pytest

from dedupsite.readers import read_batches
from dedupsite.readers.batch import UNKNOWN_BODY
from tests.readers.reading import A, B, read

SHA1 = "sha1:" + "84" * 20
OK = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"


def record(kind, block, *headers, url=A):
    lines = ["WARC/1.1", f"WARC-Type: {kind}", f"WARC-Target-URI: {url}", *headers]
    return (
        "\r\n".join([*lines, f"Content-Length: {len(block)}\r\n\r\n"]).encode()
        + block
        + b"\r\n\r\n"
    )


def asked(method, *headers, rest=b"\r\n"):
    return record("request", method.encode() + b" /a HTTP/1.1\r\n" + rest, *headers)


def answered(*headers, url=A):
    return record("response", OK + b"\r\nText", *headers, url=url)


def response_of(content):
    (batch,) = read_batches(io.BytesIO(content), responses=True)
    assert batch.rejections == {}
    return batch.details[0].response


ID, TO = "WARC-Record-ID: <urn:1>", "WARC-Concurrent-To: <urn:1>"


@pytest.mark.parametrize(
    ("records", "methods"),
    [
        ([asked("GET"), answered(), asked("POST"), answered()], "GET POST"),
        ([answered(), asked("HEAD"), answered(), asked("GET")], "HEAD GET"),
        ([answered(), asked("POST", ID), answered(TO)], "GET POST"),
        ([answered(ID), answered(), asked("POST", TO)], "POST GET"),
        ([asked("POST"), answered(url=B), answered()], "GET POST"),
        ([asked("POST"), asked("GET"), answered()], "GET"),
        ([answered(url=f"{A}?__wb_method=PUT")], "PUT"),
    ],
)
def test_a_capture_has_the_method_of_its_request(records, methods):
    assert [found.detail.method for found in read(b"".join(records))] == methods.split()


def test_a_request_has_its_body_unless_that_is_cut():
    whole, cut = (
        read(asked("POST", rest=b"Content-Length: %d\r\n\r\na=1" % size) + answered())[0].detail
        for size in (3, 9)
    )
    assert (whole.body, cut.content_type) == (b"a=1", UNKNOWN_BODY)


KEY = "com,example)/a?__wb_method=post&x=1"


@pytest.mark.parametrize(
    "line",
    [
        f"{KEY} 20260101000000 {A} text/html 200 ABC 12",
        f"{KEY} 20260101000000 {json.dumps({'url': A})}",
        json.dumps({"urlkey": KEY, "url": A}),
    ],
)
def test_an_index_key_tells_the_method_and_the_body(line):
    (found,) = read(line + "\n")
    assert (found.text, found.detail.method, found.detail.body) == (A, "POST", b"x=1")


@pytest.mark.parametrize(
    ("block", "profile", "status"),
    [
        (OK + b"Content-Length: 9\r\n\r\n", "identical-payload-digest", 200),
        (b"", "identical-payload-digest", 304),
        (OK + b"\r\n", "server-not-modified", 304),
    ],
)
def test_a_revisit_is_whole_and_has_the_earlier_digest(block, profile, status):
    headers = f"WARC-Profile: x/{profile}", "WARC-Truncated: length", f"WARC-Payload-Digest: {SHA1}"
    found = response_of(record("revisit", block, *headers))
    assert (found.status, found.digest, found.partial, found.outline) == (status, SHA1, False, "")


def har(**response):
    entry = {"request": {"url": A}, "response": {"status": 200, **response}}
    return json.dumps({"log": {"entries": [entry]}}).encode()


PDF = b"HTTP/1.1 200 OK\r\nContent-Type: application/pdf\r\n"
EMPTY = gzip.compress(b"", mtime=0)
OF_EMPTY = hashlib.sha1(EMPTY).hexdigest()
NO_EVIDENCE = {
    "segment": answered("WARC-Segment-Number: 1"),
    "chunks": record("response", PDF + b"Transfer-Encoding: chunked\r\n\r\n2\r\nab\r\n"),
    "cut gzip": record("response", PDF + b"Content-Encoding: gzip\r\n\r\n" + EMPTY[:11]),
    "no gzip": record("response", PDF + b"Content-Encoding: gzip\r\n\r\n" + gzip.compress(b"")),
    "index": f"com,example)/a 20260101000000 {A} a/b 200 {OF_EMPTY} 1".encode(),
    "har": har(content={"mimeType": "text/html", "size": 99, "text": "<p>Start"}),
    "206": f"url,status,digest\n{A},206,{SHA1}".encode(),
    "column": f"url,status,digest,truncated\n{A},200,{SHA1},length".encode(),
}


@pytest.mark.parametrize("name", NO_EVIDENCE)
def test_a_partial_or_empty_body_is_no_evidence(name):
    found = response_of(NO_EVIDENCE[name])
    assert (found.digest, found.outline) == ("", "")


@pytest.mark.parametrize(
    ("status", "header", "value", "redirect"),
    [
        *((status, "Location", "/b", "") for status in (200, 201, 300, 304)),
        (303, "Location", "b", "b"),
        (200, "Refresh", "0; URL='/b' x", "/b"),
        *((200, "Refresh", value, "") for value in ("10;url=/b", "0", "0; url=")),
        (404, "Refresh", "0;url=/b", ""),
    ],
)
def test_a_redirect_is_what_a_browser_follows(status, header, value, redirect):
    files = [
        record("response", f"HTTP/1.1 {status} X\r\n{header}: {value}\r\n\r\n".encode()),
        har(status=status, headers=[{"name": header, "value": value}]),
        json.dumps({"url": A, "status": status, "headers": {header: value}}).encode(),
    ]
    found = {(each.redirect, each.permanent) for each in map(response_of, files)}
    assert found == {(redirect, bool(redirect) and header == "Refresh")}
