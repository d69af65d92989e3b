import io
import json

import pytest

from dedupsite.dedup.keys import key_batch
from dedupsite.readers import read_batches
from filters.rules import Rules
from tests.readers.reading import A, B, read, understood, urls

FORM = "application/x-www-form-urlencoded"


def request(content):
    return read(content if isinstance(content, str) else json.dumps(content))[0].detail[1:4]


def har(*requests):
    response = {"status": 200, "content": {"mimeType": "text/html", "text": "<p>"}}
    entries = [{"request": request, "response": response} for request in requests]
    return json.dumps({"log": {"pages": [{"title": B}], "entries": entries}}, indent=1)


@pytest.mark.parametrize(
    "content",
    [
        f"URL,Method,Body,Content-Type\n{A},post,a=1,{FORM}",
        f"url,method,body,request body,request content type,status\n{A},POST,ok,a=1,{FORM},200",
        {"url": A, "method": "post", "body": "a=1", "headers": {"content-type": [FORM]}},
        {
            "request": {"endpoint": A, "method": "POST", "body": "a=1", "content_type": FORM},
            "response": {"body": "<p>", "content_type": "text/html"},
        },
        har({"url": A, "method": "POST", "postData": {"mimeType": FORM, "text": "a=1"}}),
        har({"url": A, "method": "POST", "postData": {"params": [{"name": "a", "value": "1"}]}}),
    ],
    ids=range(6),
)
def test_a_request_has_its_method_body_and_type(content):
    assert request(content) == ("POST", b"a=1", FORM)


def test_a_nested_body_is_json():
    found = request({"url": A, "method": "PUT", "body": {"url": B}})
    assert found == ("PUT", f'{{"url": "{B}"}}'.encode(), "application/json")


@pytest.mark.parametrize(
    ("content", "method"),
    [
        ({"url": A, "body": "<p>", "content_type": "text/html"}, "GET"),
        ({"url": A, "method": "GET", "body": "text", "status": 200}, "GET"),
        ({"url": A, "method": "POST", "body": "<html>", "status_code": 200}, "POST"),
        ({"url": A, "method": "POST", "response": {"body": "ok"}}, "POST"),
        (f"url,method,body\n{A},sitemap,x\n{B},link,y", "GET"),
    ],
)
def test_a_response_or_an_unrelated_method_makes_no_request(content, method):
    assert request(content) == (method, b"", "")


def test_a_body_that_may_be_the_responses_is_warned_about():
    assert "response_body" in understood(f"url,method,body,status\n{A},POST,a=1,200").warnings[0]


def test_a_bad_method_is_rejected():
    content = f"url,method\n{A},GET\n{A},not one\n{B},\n{B},POST"
    assert urls(content) == [A, "the method is not valid", B, B]


def test_a_method_may_first_appear_late():
    content = f'{{"url": "{A}"}}\n' * 500 + f'{{"url": "{A}", "method": "POST", "body": "x"}}'
    assert read(content)[-1].detail[1:4] == ("POST", b"x", "")


def test_a_huge_response_does_not_cost_a_har_its_request():
    content = har({"url": A, "method": "GET"}, {"url": B}).replace("<p>", 'x\\"' * 3_500_000, 1)
    first, second = read(content)
    assert (first.text, first.rejection, second.line, second.text) == (A, None, 2, B)
    assert first.detail.columns == {"method": "GET", "status": 200, "type": "text/html"}


def statuses(content):
    (batch,) = read_batches(io.BytesIO(content.encode()))
    keyed = key_batch(batch, Rules())
    return len({*keyed.fingerprints}), sum(keyed.notes.values())


def post(**fields):
    return {"url": A, "method": "POST", **fields}


def upload(**part):
    return post(postData={"mimeType": "multipart/form-data", "params": [{"name": "f", **part}]})


@pytest.mark.parametrize(
    "request_",
    [
        post(bodySize=12),
        post(bodySize=-1),
        post(bodySize=0, headers=[{"name": "content-length", "value": "12"}]),
        post(postData={"mimeType": FORM, "text": "", "_file": "1.dat"}),
        post(postData={"mimeType": FORM}),
        post(bodySize=900, postData={"mimeType": FORM, "text": "a=cut"}),
        upload(fileName="a.png"),
    ],
)
def test_a_body_that_a_har_leaves_out_matches_no_other(request_):
    assert statuses(har(request_, request_, post(bodySize=0))) == (3, 2)
    assert read(har(request_)) == read(har(request_))


def test_known_bodies_still_match_and_a_files_name_counts():
    assert statuses(har(post(bodySize=0), post(), post(postData={"text": ""}))) == (1, 0)
    assert statuses(har({"url": A, "bodySize": -1}, {"url": A})) == (1, 0)
    assert statuses(har(*(upload(value="x", fileName=name) for name in "aba"))) == (2, 0)
