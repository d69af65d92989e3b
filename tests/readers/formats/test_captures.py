import gzip
import zlib

import brotli
import pytest

from benchmarks.readers import PACKERS
from dedupsite.readers import Document
from tests.readers.reading import A, documents, read, understood

TEXT = "今天上午，市政府召开新闻发布会。"
PAGE = f"<html><p>{TEXT}</p></html>".encode()
CODINGS = [
    ("gzip", gzip.compress),
    ("deflate", zlib.compress),
    ("deflate", lambda content: zlib.compress(content, wbits=-15)),
    ("br", lambda content: brotli.compress(content, quality=1)),
    ("zstd", PACKERS["zstd"]),
    ("gzip, br", lambda content: brotli.compress(gzip.compress(content))),
]


def record(kind, block, media="application/http"):
    headers = f"WARC-Type: {kind}\r\nWARC-Target-URI: {A}\r\nContent-Type: {media}"
    return f"WARC/1.0\r\n{headers}\r\nContent-Length: {len(block)}\r\n\r\n".encode() + block


def response(body=PAGE, *headers, status=200, media="text/html", kind="response"):
    lines = [f"HTTP/1.1 {status} X", *([f"Content-Type: {media}"] if media else []), *headers]
    return record(kind, "\r\n".join([*lines, "", ""]).encode() + body) + b"\r\n\r\n"


def chunked(body):
    pieces = [body[at : at + 7] for at in range(0, len(body), 7)]
    return b"".join(b"%X;a=b\r\n%s\r\n" % (len(piece), piece) for piece in [*pieces, b""])


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (response(), TEXT),
        (response(media=""), TEXT),
        (response(status=404), TEXT),
        (response(b"a <b> c", media="text/plain"), "a <b> c"),
        (response(TEXT.encode("gbk"), media="Text/HTML; charset=GBK"), TEXT),
        (record("resource", PAGE, "text/html"), TEXT),
        (record("conversion", TEXT.encode(), "text/plain"), TEXT),
        (response(b"Gone", status=404, media="text/plain"), None),
        (response(status=301), None),
        (response(kind="revisit"), None),
        (response(media="image/svg+xml"), None),
        (response(b"", status=204), None),
    ],
)
def test_which_captures_carry_a_document(content, text):
    assert documents(content) == [text]


def test_a_capture_keeps_its_status_and_not_its_html():
    (found,) = read(response(status=503))
    assert (found.detail.columns["status"], found.detail.document) == ("503", Document(TEXT))


@pytest.mark.parametrize(("coding", "pack"), CODINGS)
def test_a_payload_is_decoded_unless_the_crawler_did_that(coding, pack):
    headers = f"Content-Encoding: {coding}", "transfer-encoding: Chunked"
    bodies = [chunked(pack(PAGE)), pack(PAGE), PAGE]
    assert documents(b"".join(response(body, *headers) for body in bodies)) == [TEXT] * 3


@pytest.mark.parametrize(("coding", "pack"), CODINGS)
def test_a_bomb_keeps_its_url_and_the_file_goes_on(coding, pack):
    bomb, page = read(response(pack(b"a" * 30_000_000), f"Content-Encoding: {coding}") + response())
    assert (bomb.text, bomb.rejection, bomb.detail.document) == (A, None, None)
    assert "larger than 10 MB" in bomb.detail.columns["note"]
    assert page.detail.document.text == TEXT


def test_a_large_download_is_no_document_and_so_is_not_rejected():
    assert read(response(bytes(21_000_000), media="video/mp4"))[0].rejection is None


@pytest.mark.parametrize(
    ("body", "header", "cause"),
    [
        (gzip.compress(PAGE)[:-12], "Content-Encoding: gzip", "gzip data is cut short"),
        (brotli.compress(PAGE * 9)[:-5], "Content-Encoding: br", "br data is cut short"),
        (bytes(range(256)), "Content-Encoding: compress", "encoding is unknown"),
        (b"3\r\n" + PAGE, "Transfer-Encoding: chunked", "chunks are damaged"),
        (bytes(range(256)), "Server: x", "binary"),
    ],
)
def test_a_payload_that_cannot_be_decoded_keeps_its_url_and_gets_a_note(body, header, cause):
    (found,) = read(content := response(body, header))
    assert (found.text, found.rejection, found.detail.document) == (A, None, None)
    assert cause in found.detail.columns["note"]
    assert cause in understood(content).warnings[0]
