import pytest

from dedupsite.dedup.scope import InvalidScope, Scope
from filters.responses import Response

SITE = "https://example.com"


def passes(url, response=None, **options):
    return not Scope.of(options).reason(url if "://" in url else SITE + url, response)


@pytest.mark.parametrize(
    "domain", ["example.com", "EXAMPLE.com.", "*.example.com", SITE + "/", "a.test, example.com"]
)
def test_a_domain_takes_its_subdomains_and_nothing_that_only_looks_like_it(domain):
    for host in ("example.com", "WWW.Example.COM:8443", "a.b.example.com.", "ann@example.com"):
        assert passes(f"http://{host}/", domain=[domain])
    for host in (
        "notexample.com",
        "example.com.evil.test",
        "example.com@evil.test",
        "evil.test/example.com",
    ):
        assert not passes(f"http://{host}/", domain=[domain])


@pytest.mark.parametrize("domain", ["Bücher.example", "xn--bcher-kva.example"])
@pytest.mark.parametrize("host", ["www.BÜCHER.example", "xn--bcher-kva.example"])
def test_either_spelling_of_an_international_domain_finds_both(domain, host):
    assert passes(f"https://{host}/", domain=[domain])


@pytest.mark.parametrize(
    ("glob", "matches"),
    [
        *[
            (glob, True)
            for glob in ("/blog/*", "*.pdf", "example.com/b*", "https://*", "*手机*", "*[?]v=2")
        ],
        *[(glob, False) for glob in ("/BLOG/*", "blog", "/blog", "*.pd", "http://*")],
    ],
)
def test_a_glob_matches_the_url_or_its_path(glob, matches):
    url = "/blog/%E6%89%8B%E6%9C%BA.pdf?v=2"
    assert passes(url, match=["/other", glob]) == matches != passes(url, exclude=[glob])


@pytest.mark.parametrize(
    ("url", "response", "stays"),
    [
        ("/a.PNG?v=1", None, False),
        ("/a.css;jsessionid=1", None, False),
        ("/get.php?file=a.png", None, True),
        ("/a.json", None, True),
        ("https://example.zip", None, True),
        ("/wiki/File:a.png", Response(200, "text/html"), True),
        ("/get.php?file=1", Response(200, "image/png"), False),
        ("/a.woff2", Response(200, "application/octet-stream"), False),
        ("/a.png", Response(404, "text/html"), False),
    ],
)
def test_static_goes_by_the_type_and_else_by_the_extension(url, response, stays):
    assert passes(url, response, no_static=True) == stays


def test_status_and_type_need_a_response_that_has_them():
    moved = Response(301, "image/svg+xml")
    for options in (
        {"status": ["200,3XX"]},
        {"status": ["300-301"]},
        {"type": ["SVG"]},
        {"type": ["image/*"]},
    ):
        assert passes("/", moved, **options)
        assert not passes("/", None, **options)
        assert not passes("/", Response(404, "text/html"), **options)


def test_a_body_counts_as_parameters_and_an_empty_query_does_not():
    scope = Scope.of({"with_params": True})
    assert scope.reason(SITE + "/?", None) == "out of scope: --with-params"
    assert scope.reason(SITE + "/?a", None) == scope.reason(SITE, None, has_body=True) == ""


@pytest.mark.parametrize(
    ("option", "value", "cause"),
    [
        *[
            ("domain", text, "not a domain")
            for text in ("", "a.com/b", "a.com:80", "a..com", "ex*.com", "a@b.com")
        ],
        *[("match", text, "glob") for text in ("", "/a[b", "[z-a]", "\0")],
        *[
            ("status", text, "not a status")
            for text in ("ok", "20", "999", "300-200", "2x0", "2xx-300")
        ],
        ("type", "text/html/x", "not a content type"),
        ("exclude", "a" * 2001, "up to 2,000 characters"),
    ],
)
def test_a_bad_value_is_named(option, value, cause):
    with pytest.raises(InvalidScope, match=cause):
        Scope.of({option: [value]})


def test_a_request_with_a_body_is_no_static_file():
    scope, url = Scope.of({"no_static": True}), "https://example.com/upload/a.png"
    assert [bool(scope.reason(url, None, has_body)) for has_body in (False, True)] == [True, False]
