import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from filters import canonical_url
from filters.rules import Rules
from similarity import cluster_urls
from similarity.urls import segments
from similarity.urls.cluster import _by_shape, find_clusters, largest_first
from similarity.urls.shapes import ShapeOptions, Shaper
from similarity.urls.templates import Tally, draft_of, shapes_of
from tests.support.urls import nearly_plain_urls, or_none

SITE = "https://example.com"
NAMES = ["Voltorb", "Pikachu", "Eevee", "Onix", "Abra", "Ditto", "Mew", "Golem", "Zubat", "Psyduck"]


def patterns(paths, **options):
    """The pattern of each cluster, with its size."""
    found = cluster_urls([SITE + path for path in paths], "template", **options)
    return {c.pattern.removeprefix(SITE): len(c.members) for c in found}


@pytest.mark.parametrize("slugs", [None, 1])
@pytest.mark.parametrize(
    "paths",
    [
        "/index.php?route=account/login /index.php?route=checkout/cart",
        "/user.php?action=login /user.php?action=logout /user.php?action=2",
        "/index.php?option=com_users /index.php?option=com_content",
        "/?q=user/login /?q=node/add",
        "/index.php?action=profile;u=8 /index.php?action=login;u=8",
        "/forum/ucp.php /forum/posting.php /forum/search.php /forum/index2.php /forum/index3.php",
        "/api/1/users /api/2/users /api/v3/users /api/2024-01/users /api/2025-01/users",
        "/v1/users /v2/users /v1.1/users",
        "/base64encode /base64decode /sha256sum",
        "/fr/about /de/about",
    ],
)
def test_endpoints_stay_apart(paths, slugs):
    assert patterns(paths.split(), slugs=slugs) == {}


def test_many_names_of_actions_or_of_an_api_are_not_slugs():
    assert patterns([f"/account/delete-my-{name}" for name in NAMES]) == {}
    assert patterns([f"/api/all-wild-{name}-sightings" for name in NAMES]) == {}


@pytest.mark.parametrize(
    ("paths", "pattern"),
    [
        ("/66241-mad-cow.html /710-a-sane-sheep.html", "/{id}-{slug}.html"),
        ("/a/page2 /a/page13", "/a/page{id}"),
        ("/index3.html /index4.html", "/index{id}.html"),
        ("/2016-03.html /2017-11.html", "/{id}.html"),
        ("/2016/jan/ /2015/feb/ /2015/03/", "/{id}/{id}/"),
        ("/reviews/R3NCB6PVXE1399 /reviews/R1X9K2LMQ0ZZ7A", "/reviews/{id}"),
        ("/app.3f2a9c1b.js /app.77e0d4aa.js", "/app.{id}.js"),
        ("/uenc/aHR0cDovL2V4YW1wbGUuY29tLw,,/ /uenc/aHR0cDovL2EuZXhhbXBsZS94/", "/uenc/{id}/"),
        ("/b/ref=cm_cr_5 /b/ref=nav_logo", "/b/ref={id}"),
        ("/f.php?action=profile;u=8 /f.php?action=profile;u=9", "/f.php?action=profile&u"),
        ("/s?f[0]=a /s?f[1]=b&f[2]=c", "/s?f%5B%5D"),
        (f"/go?{'a' * 40} /go?{'b' * 40}", "/go?{id}"),
        ("/index.php?route=a/b&id=1 /index.php?id=2&route=a/b", "/index.php?route=a/b&id"),
        ("/index.php?q=shoes /index.php?q=hats", "/index.php?q"),
        ("/v2/7/%2012/8.html /v2/8/%2012/9.html", "/v2/{id}/%2012/{id}.html"),
        ("/2024-01-15/abcdefabcdefabc1.mp4 /2025-02-01/00cdefabcdefabc1.mp4", "/{id}/{id}.mp4"),
        ("/app#!4/5 /app#!6/7", "/app#!{id}/{id}"),
    ],
)
def test_one_endpoint_comes_together(paths, pattern):
    assert patterns(paths.split()) == {pattern: len(paths.split())}


def test_the_list_itself_shows_which_names_are_slugs():
    paths = [f"/{name}-Pokemon-Card" for name in NAMES]
    assert patterns(paths[:8]) == {}
    assert patterns([*paths, "/about", "/contact"]) == {"/{slug}": 10}


def test_a_value_that_might_choose_the_page_is_data_once_there_are_very_many():
    rng = random.Random(1)
    paths = [f"/?who={''.join(rng.sample('bcdfghjkm', 6))}{'x' * n}" for n in range(60)]
    paths += [path + "y" for path in paths]
    assert patterns(paths[:100]) == {}
    assert patterns(paths) == {"/?who": 120}


def test_languages_are_one_on_request():
    paths = ["/fr/about", "/de/about", "/zh-CN/about", "/qq/about"]
    assert patterns(paths, languages=True) == {"/{lang}/about": 3}


WORDS = [
    "a",
    "Bc",
    "add",
    "view",
    "page",
    "jan",
    "7",
    "2016",
    "40221",
    "abcdefghijklmnop",
    "php",
    "html",
]


@given(st.lists(st.sampled_from([*WORDS, "-", "-", "_", "."]), max_size=9).map("".join))
@settings(max_examples=1000)
def test_common_segments_read_as_they_do_in_full(segment):
    assert segments._read_common(segment) in (None, segments._read(segment))


PARTS = ["a", "7", "2016", "jan", "api", "how-to-clean", "why-we-clean", "p1", "p2", "ref=x", ""]
PARTS += [f"7-a-{word}" for word in "bcdefg"]
QUERIES = [
    "",
    "",
    "",
    "?a=b",
    "?do=1",
    "?do=2",
    "?do=123",
    "?do=456;b=c",
    "?do=789;b=d",
    "#/a?b=123",
]
QUERIES += ["?api-version=2020", "?api-version=2021", "#/a?b=12x"]


@given(
    st.lists(
        st.tuples(st.lists(st.sampled_from(PARTS), max_size=3), st.sampled_from(QUERIES)),
        max_size=60,
    )
)
@settings(max_examples=200)
def test_a_lists_templates_are_those_of_each_url_alone(paths):
    urls = list({f"https://a.org/{'/'.join(parts)}{query}": None for parts, query in paths})
    shaper, tally = Shaper(ShapeOptions(), Rules()), Tally()
    drafts = [draft_of(shaper, url) for url in urls]
    for draft in drafts:
        tally.add(draft)
    assert shapes_of(shaper, urls) == [draft.shape(tally.crowded) for draft in drafts]


@given(
    st.lists(
        nearly_plain_urls
        | st.sampled_from(["https://a.org/", "https://u@a.org/", "https://a.org/?a#/b"])
    )
)
def test_leaving_out_lone_urls_changes_no_params_cluster(urls):
    canonicals = ["", *{or_none(canonical_url, url) or "": None for url in urls}]
    shaper = Shaper(ShapeOptions(), Rules())
    parts = (url and shaper.parts(url) for url in canonicals)
    in_full = _by_shape(enumerate(own and ("".join(own[:3]), own[3]) for own in parts))
    assert find_clusters(canonicals, "params", ShapeOptions()) == largest_first(in_full)
