import pytest

from filters import canonical_url, request_fingerprint
from filters.urls.fingerprints import fingerprint

URL = "https://example.com/api"
FORM, JSON = "application/x-www-form-urlencoded", "application/json; charset=utf-8"


def post(body, kind=None):
    return request_fingerprint("POST", URL, body, kind and {"content-TYPE": kind})


def multipart(boundary, value="1"):
    head = 'Content-Disposition: form-data; name="a"'
    return f"--{boundary}\r\n{head}\r\n\r\n{value}\r\n--{boundary}--\r\n"


def test_a_get_without_a_body_has_its_urls_fingerprint():
    assert request_fingerprint("get", "HTTPS://example.com/api#x") == fingerprint(
        canonical_url(URL)
    )


def test_the_method_counts_in_any_letter_case():
    assert request_fingerprint("post", URL) == post(b"") != request_fingerprint("PUT", URL)


def test_the_fingerprint_is_frozen():
    assert post("b=2&a=1", FORM) == fingerprint(f"4:POST23:{URL}7:a=1&b=2")


@pytest.mark.parametrize("declared", [True, False])
@pytest.mark.parametrize(
    ("kind", "a", "b", "same"),
    [
        (FORM, "a=1&b=x+y", "b=x%20y&a=%31&", True),
        (FORM, "a=中", "a=%e4%b8%ad", True),
        (FORM, "a=1&a=2", "a=2&a=1", False),
        (FORM, b"a=\xd6", b"a=\xd7", False),
        (
            JSON,
            '{"a": 1, "b": [{"c": "中", "d": null}]}',
            '{"b":[{"d":null,"c":"\\u4e2d"}],"a":1}',
            True,
        ),
        (JSON, "[1, 2]", "[2, 1]", False),
        (JSON, '{"a": 1}', '{"a": "1"}', False),
        (JSON, '{"a": "x y"}', '{"a": "xy"}', False),
        (JSON, '{"a": 1, "a": 2}', '{"a": 2}', False),
        (JSON, "[0.10000000000000000001]", "[0.1]", False),
        (JSON, "{broken", "{broken ", False),
        pytest.param(JSON, "[" * 9999 + "]" * 9999, "[" * 9998 + "]" * 9998, False, id="deep"),
        ("text/plain", "b a", "a b", False),
    ],
)
def test_bodies_compare_by_their_kind(kind, a, b, same, declared):
    kind = kind if declared else None
    assert (post(a, kind) == post(b, kind)) == same


def test_a_declared_type_overrules_the_bodys_look():
    assert post("a=1&b=2", "text/plain") != post("b=2&a=1", "text/plain")


def test_the_boundary_of_a_multipart_body_does_not_count():
    named = post(multipart("XX"), 'multipart/form-data; boundary="XX"')
    assert named == post(multipart("other")) != post(multipart("other", "2"))


def test_headers_count_only_when_named():
    def get(language, **options):
        return request_fingerprint("GET", URL, headers={"Accept-Language": language}, **options)

    assert get("en") == get("zh")
    assert get("en", include_headers=["accept-language"]) != get(
        "zh", include_headers=["ACCEPT-LANGUAGE"]
    )
