import subprocess
import sys
from urllib.parse import unquote_to_bytes

import pytest
from ada_url import normalize_url
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from filters import InvalidURL, canonical_url
from filters.urls.canonical import host_of, parse, plain_canonicals
from filters.urls.fingerprints import fingerprint
from tests.support.urls import PAIRS, awkward_urls, nearly_plain_urls, or_none


@pytest.mark.parametrize("pair", PAIRS, ids=lambda pair: pair["kind"])
def test_only_the_labelled_duplicates_share_a_canonical_form(pair):
    same = canonical_url(pair["a"]) == canonical_url(pair["b"])
    assert same == (pair["relation"] == "duplicate")


@pytest.mark.parametrize(
    ("url", "canonical"),
    [
        ("HTTP://Example.COM:80/a/./b/../%7ec?z=1&y=%2f#x", "http://example.com/a/~c?y=/&z=1"),
        ("https://u:p@bücher.example", "https://u:p@xn--bcher-kva.example/"),
        ("https://example.com/[a]|50%/中", "https://example.com/%5Ba%5D%7C50%25/%E4%B8%AD"),
        ("https://example.com/?b=%d6+'&a%3d=%3d&&c", "https://example.com/?a%3D==&b=%D6%20%27&c"),
        ("https://example.com/?a=1;2%3b3%2B%26", "https://example.com/?a=1;2%3B3%2B%26"),
        ("https://example.com/?a-b=1&a=2&a=1", "https://example.com/?a=2&a=1&a-b=1"),
        ("https://example.com/?#!/a b?%7e#", "https://example.com/#!/a%20b?~%23"),
        ("https://example.com/%%34%31", "https://example.com/%2541"),
        ("wss://0x7f.1:443", "wss://127.0.0.1/"),
    ],
)
def test_version_1_forms_are_frozen(url, canonical):
    assert canonical_url(url) == canonical


def test_the_fingerprint_is_frozen():
    assert fingerprint("https://example.com/").hex() == "3259687d649f8e86106dd28ba70f1016"


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("", "no scheme"),
        ("/relative", "no scheme"),
        ("javascript:void(0)", "scheme is not"),
        ("file:///etc/hosts", "scheme is not"),
        ("view-source:https://example.com/", "scheme is not"),
        ("https://", "no host"),
        ("https://[oops/", "host is not valid"),
        ("https://exa mple.com/", "host is not valid"),
        ("https://example.com:99999/", "port"),
        ("https://example.com:" + "9" * 5000, "port"),
        ("https://example.com/\ud800", "Unicode"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_an_invalid_url_says_why(url, cause):
    with pytest.raises(InvalidURL, match=cause):
        canonical_url(url)


@settings(max_examples=1500)
@given(nearly_plain_urls)
def test_the_shortcut_agrees_with_the_parser(url):
    assert or_none(canonical_url, url) == or_none(lambda text: parse(text).joined(), url)


@pytest.mark.slow
@settings(max_examples=1000)
@given(
    st.lists(nearly_plain_urls | awkward_urls | st.sampled_from(["", "a", "\ud800"]), max_size=6)
)
def test_a_whole_list_gets_the_parsers_forms_or_none(urls):
    canonicals, left = plain_canonicals(urls)
    assert list(left) == [index for index, canonical in enumerate(canonicals) if not canonical]
    for url, canonical in zip(urls, canonicals, strict=True):
        assert not canonical or canonical == parse(url).joined()


def test_only_the_odd_urls_of_a_list_are_left_to_the_parser():
    plain = ["https://a.org/", "http://a.org/b&a?b=2&a1&a=9&a=1"]
    odd = ["https://a.org", "https://a.org/?", "http://a.org/../%41", "http://a.org/?a&amp;b", ""]
    urls = [url for one in odd for url in (one, *plain)]
    canonicals, left = plain_canonicals(urls)
    assert list(left) == [0, 3, 6, 9, 12]
    assert canonicals[-2:] == ["https://a.org/", "http://a.org/b&a?a=9&a=1&a1&b=2"]
    assert plain_canonicals(["http://a.org/\nhttp://b.org/", "x"])[0] == ["", ""]


@settings(max_examples=700)
@given(awkward_urls)
def test_a_canonical_form_is_its_own_and_the_standard_leaves_it_alone(url):
    canonical = or_none(canonical_url, url)
    assume(canonical)
    assert canonical_url(canonical) == canonical == normalize_url(canonical)


@settings(max_examples=500)
@given(awkward_urls)
def test_the_query_keeps_its_decoded_bytes(url):
    def decoded(href):
        pairs = filter(None, href.partition("#")[0].partition("?")[2].replace("+", " ").split("&"))
        return sorted([*map(unquote_to_bytes, pair.split("=", 1))] for pair in pairs)

    assume(or_none(canonical_url, url))
    assert decoded(canonical_url(url)) == decoded(normalize_url(url))


@pytest.mark.parametrize("host", ["example.com", "[2001:db8::1]"])
@pytest.mark.parametrize("form", ["https://{}/", "https://u:p@{}:8443/a@b:c"])
def test_the_host_comes_without_user_or_port(form, host):
    assert host_of(form.format(host)) == host


def test_the_libraries_and_the_command_load_neither_django_nor_celery():
    code = (
        "import sys, filters, similarity, dedupsite.cli.similar;"
        "import dedupsite.readers, dedupsite.cli.dedup, dedupsite.cli.neardup;"
        "print({'django', 'celery'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_an_escape_is_plain_only_where_the_parser_leaves_it():
    escapes = [f"%{a}{b}" for a in "0123456789ABCDEFa" for b in "0123456789ABCDEFa&"]
    urls = [f"https://a.org/{form.format(e)}" for e in escapes for form in ("{}", "?b&{0}={0}")]
    canonicals, left = plain_canonicals(urls)
    assert len(urls) - len(left) > 280
    assert [
        c for c, url in zip(canonicals, urls, strict=True) if c and c != parse(url).joined()
    ] == []
