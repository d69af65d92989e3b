import pytest

from filters import InvalidURL
from filters.urls.absolute import absolute_url

BASE = "http://base.example/dir/page"


@pytest.mark.parametrize("base", [None, BASE])
@pytest.mark.parametrize(
    ("text", "url"),
    [
        ("example.com", "https://example.com"),
        ("example.com:80/b", "http://example.com:80/b"),
        ("例子.中国/a?b=http://c", "https://例子.中国/a?b=http://c"),
        ("192.0.2.1:8443", "https://192.0.2.1:8443"),
        ("intranet:8080/a", "https://intranet:8080/a"),
        ("[2001:db8::1]/a", "https://[2001:db8::1]/a"),
        ("tel:110", "tel:110"),
        ("mailto:a@example.com", "mailto:a@example.com"),
    ],
)
def test_a_missing_scheme_is_https_or_http_on_port_80(text, url, base):
    assert absolute_url(text, base) == url


@pytest.mark.parametrize(
    ("text", "path"),
    [
        ("/a", "/a"),
        ("../a", "/a"),
        ("about.html", "/dir/about.html"),
        ("v1.2/a", "/dir/v1.2/a"),
        ("?p=2", "/dir/page?p=2"),
    ],
)
def test_a_relative_url_needs_a_base(text, path):
    assert absolute_url(text, BASE) == f"http://base.example{path}"
    with pytest.raises(InvalidURL, match="--base"):
        absolute_url(text)


def test_a_base_decides_the_doubtful_cases():
    assert absolute_url("onet.pl") == "https://onet.pl"
    assert absolute_url("form.pl", BASE) == "http://base.example/dir/form.pl"
    assert absolute_url("//cdn.example/a") == "https://cdn.example/a"
    assert absolute_url("//cdn.example/a", BASE) == "http://cdn.example/a"
