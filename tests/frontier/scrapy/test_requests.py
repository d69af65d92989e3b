"""Fingerprints, and a request's stored form."""

import json
import math
import sys
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from http import HTTPStatus

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scrapy import Request, Spider
from scrapy.http import JsonRequest
from scrapy.settings import Settings

from dedupsite.frontier.scrapy import RequestFingerprinter
from dedupsite.frontier.scrapy.serializing import to_item, to_request
from dedupsite.frontier.scrapy.values import pack, unpack
from filters import request_fingerprint

URL = "https://example.com/"


class Shop(Spider):
    name = "shop"

    def product(self, response):
        pass

    nameless = lambda self, response: None  # noqa: E731


def fingerprint(request, **settings):
    return RequestFingerprinter(Settings(settings)).fingerprint(request)


def test_the_fingerprint_is_the_librarys_under_the_given_rules():
    assert fingerprint(Request(f"{URL}中 文?b&a")) == request_fingerprint("GET", f"{URL}中 文?a&b")
    assert fingerprint(JsonRequest(URL, data={"a": 1})) == request_fingerprint(
        "POST", URL, '{"a":1}'
    )
    rules = {
        "DEDUPSITE_PRESET": "trackers",
        "DEDUPSITE_IGNORE": "www",
        "DEDUPSITE_IGNORE_PARAMS": ["r"],
    }
    loose = Request("https://www.example.com/?r=1&gclid=2")
    assert fingerprint(loose) != fingerprint(loose, **rules) == fingerprint(Request(URL))
    asked = Request(URL, headers={"Accept": "a"})
    named = request_fingerprint("GET", URL, headers={"accept": "a"}, include_headers=["accept"])
    assert fingerprint(asked) != fingerprint(asked, DEDUPSITE_HEADERS="ACCEPT") == named
    assert fingerprint(Request("data:,a")) != fingerprint(Request("data:,b"))
    with pytest.raises(ValueError, match="DEDUPSITE_PRESET is one of safe, "):
        fingerprint(asked, DEDUPSITE_PRESET="lax")


def test_format_1_is_frozen():
    spider = Shop()
    request = JsonRequest(
        URL, spider.product, data=1, errback=spider.nameless, meta={"a": (b"b",)}, priority=2
    )
    request.headers = {"X": [b"\xff", b"2"], "Accept": "a", "Content-Type": "c"}
    item = {
        "url": URL,
        "class": "scrapy.http.request.json_request.JsonRequest",
        "headers": {"X": ["\xff", "2"], "Accept": ["a"], "Content-Type": ["c"]},
        "body_base64": "MQ==",
        "callback": "product",
        "errback": "nameless",
        "meta": {"a": {"$": ["tuple", [{"$": ["bytes", "Yg=="]}]]}},
        "method": "POST",
        "priority": 2,
        "dumps_kwargs": {"sort_keys": True},
    }
    assert to_item(request, spider) == item
    assert to_request(item, 0, spider).to_dict(spider=spider) == request.to_dict(spider=spider)
    assert to_item(Request(URL), spider) == {"url": URL}


keys = st.sampled_from(["$", "a", 1, None, b"k", (1, 2)])
leaves = st.one_of(st.text(max_size=3), st.integers(), st.binary(max_size=3), st.dates())
leaves |= st.sampled_from([True, math.inf, 0.1, Decimal("1.10"), timedelta(-1, 5), frozenset([1])])
leaves |= st.just(datetime(2020, 1, 2, 3, tzinfo=UTC))


def containers(inner):
    return st.lists(inner) | st.tuples(inner) | st.dictionaries(keys, inner)


@given(st.recursive(leaves, containers, max_leaves=6))
def test_a_value_comes_back_as_it_was(value):
    assert repr(unpack(json.loads(json.dumps(pack(value), allow_nan=False)))) == repr(value)


def test_what_would_not_come_back_is_refused():
    class Inner(Request):
        pass

    circle = []
    circle.append(circle)
    metas = [Request(URL, meta={"a": value}) for value in (object(), HTTPStatus.OK, circle)]
    for request in (*metas, Inner(URL), Request(URL, Shop().product), Request(URL, print)):
        with pytest.raises(ValueError, match=r"JSON|itself|imported|no method"):
            to_item(request, Shop())


@pytest.mark.parametrize(
    "fields",
    [
        {"class": "subprocess.Popen"},
        {"class": "this.Request"},
        {"meta": {"$": ["Item", ["this.Item", {}]]}},
        {"callback": "__init__"},
        {"callback": "from_crawler"},
        {"format": 2},
    ],
)
def test_an_item_cannot_make_the_crawler_import_or_call_anything_else(fields):
    with pytest.raises(ValueError, match=r"has imported|no method|format 2"):
        to_request({"url": URL, **fields}, 0, Shop())
    assert "this" not in sys.modules
