import io
import json

import pytest

from benchmarks.inputs.warcs import Fetch
from dedupsite.readers import read_batches
from filters.responses import ODD, Response

URL, TO, SHA1 = "https://example.com/a", "https://example.com/b", "sha1:" + "84" * 20
BASE32 = "QSCIJBEEQSCIJBEEQSCIJBEEQSCIJBEE"
PAGE = f'<html><title>T &amp; t</title><link rel=canonical href="{TO}"><p>Text</p>'


def response_of(content, **wanted):
    content = content if isinstance(content, str | bytes) else json.dumps(content) + "\n"
    file = io.BytesIO(content if isinstance(content, bytes) else content.encode())
    (batch,) = read_batches(file, responses=True, **wanted)
    assert (batch.texts, batch.rejections) == ([URL], {})
    return batch.details[0].response


@pytest.mark.parametrize(
    ("content", "fields"),
    [
        (
            "Address,Content Type,Status Code,Status,Title 1,Meta Robots 1,"
            "Canonical Link Element 1,"
            f"Word Count,Hash,Response Time\n"
            f"{URL},text/html; charset=x,200,OK,T,noindex,{TO},12,{'ab' * 16},2025",
            {"type": "text/html", "title": "T", "noindex": True, "canonical": TO, "words": 12}
            | {"digest": "md5:" + "ab" * 16},
        ),
        (f"URL;HTTP STATUS CODE;Redirect URL\n{URL};301;{TO}", {"status": 301, "redirect": TO}),
        (f"url,status,words\n{URL},4.04E+02,12.00", {"status": 404, "words": 12}),
        (f"网址,状态码,标题\n{URL},200,题", {"title": "题"}),
        (
            {"url": URL, "status_code": 302, "location": "/b", "hash": {"body_sha1": SHA1[5:]}}
            | {"timestamp": "2026-01-05T10:20:30.1Z", "time": "12ms", "method": "GET"},
            {"status": 302, "redirect": "/b", "digest": SHA1, "time": "20260105102030"},
        ),
        (
            {"request": {"method": "GET", "endpoint": URL}}
            | {
                "response": {
                    "status_code": 200,
                    "headers": {"content_type": "text/html"},
                    "body": PAGE,
                }
            },
            {"type": "text/html", "title": "T & t", "canonical": TO, "may_hide_redirect": True},
        ),
        (
            f" CDX N b a m s k r\ncom,example)/a 20260105102030 {URL} text/html 301 {BASE32} {TO}",
            {
                "status": 301,
                "type": "text/html",
                "redirect": TO,
                "digest": SHA1,
                "time": "20260105102030",
            },
        ),
        (
            {
                "log": {
                    "entries": [
                        {"request": {"url": URL}, "response": {"status": 307, "redirectURL": TO}}
                    ]
                }
            },
            {"status": 307, "redirect": TO},
        ),
        (
            {"url": URL, "status_code": [], "hash": {}, "title": 7, "words": "x"},
            {"status": ODD, "title": "7"},
        ),
        ({"url": URL, "html": PAGE}, {"status": None, "title": "T & t", "canonical": TO}),
    ],
)
@pytest.mark.parametrize("texts", [True, False])
def test_each_tools_names_are_known_with_no_option(content, fields, texts):
    found = response_of(content, texts=texts)
    assert found._replace(outline="") == Response(**{"status": 200} | fields)


@pytest.mark.parametrize("content", [{"url": URL, "title": "T"}, {"url": URL, "status": "done"}])
def test_columns_about_something_else_are_no_response(content):
    assert response_of(content) is None


def test_a_warc_gives_its_headers_and_its_markup():
    headers = {"Link": f'</a.css>; rel=preload, <{TO}>; rel="canonical"', "X-Robots-Tag": "noindex"}
    found = response_of(Fetch(URL, "<title>T</title><p>Text", 200, headers).as_warc())
    assert (found.canonical, found.noindex, found.title) == (TO, True, "T")
    assert (found.time, found.digest[:5], found.outline[-4:]) == ("20260105100000", "sha1:", "Text")


def test_a_listing_gains_its_links_only_when_asked():
    links = "".join(
        f'<li><a href="/{n}">A story with a title that is rather long, number {n}</a>'
        for n in range(9)
    )
    page = f"<html><p>{'An introduction. ' * 9}</p><div class=sidebar><ul>{links}</ul></div>"
    texts = [
        next(read_batches(io.BytesIO(Fetch(URL, page).as_warc()), link_lists=asked))
        .details[0]
        .document.text
        for asked in (False, True)
    ]
    assert ["number 8" in text for text in texts] == [False, True]


@pytest.mark.parametrize(
    "written",
    [
        *("2026-01-01T07:30:00.5+08:00", "2025-12-31 18:30:00 -0500", "20251231233000"),
        *("Wed, 31 Dec 2025 23:30:00 GMT", "01/Jan/2026:00:30:00 +0100", 1767223800, 1767223800000),
    ],
)
def test_times_are_in_utc(written):
    assert response_of({"url": URL, "status": 200, "time": written}).time == "20251231233000"


@pytest.mark.parametrize(
    ("chain", "permanent"), [([301, 308, 200], True), ([301, 302, 200], False), (None, False)]
)
def test_a_final_url_is_permanent_if_every_hop_is(chain, permanent):
    found = response_of({"url": URL, "status": 200, "final_url": TO, "chain_status_codes": chain})
    assert (found.redirect, found.permanent) == (TO, permanent)


def test_a_town_is_no_redirect():
    assert response_of({"url": URL, "status": 301, "location": "London"}).redirect == ""


def test_httpx_may_give_a_sha512():
    found = response_of({"url": URL, "status": 200, "hash": {"body_sha512": "ab" * 64}})
    assert found.digest == "sha512:" + "ab" * 64


@pytest.mark.parametrize(
    ("base", "target"), [("", "x"), (f"{TO}/", f"{TO}/x"), ("/c/d", "/c/x"), ("../c/", "../c/x")]
)
def test_a_canonical_and_a_refresh_follow_the_base(base, target):
    head = f'<base href="{base}"><link rel=canonical href=x><meta http-equiv=refresh content="0;x">'
    found = response_of({"url": URL, "html": head})
    assert (found.canonical, found.redirect) == (target, target)
