import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from filters import InvalidURL
from filters.rules import Rules
from similarity import cluster_urls
from similarity.urls import params
from similarity.urls.cluster import find_clusters
from similarity.urls.kinds import KINDS
from similarity.urls.shapes import ShapeOptions
from tests.support.urls import PAIRS

SITE = "https://example.com"


def clusters(paths, by="params", **options):
    found = cluster_urls([SITE + path for path in paths], by, **options)
    return [
        [text.removeprefix(SITE) for text in (c.pattern, c.representative, *c.members)]
        for c in found
    ]


@pytest.mark.parametrize("pair", PAIRS, ids=lambda pair: pair["kind"])
def test_each_labelled_pair_first_clusters_under_its_own_kind(pair):
    first = next(
        (kind for kind in [*KINDS][:3] if cluster_urls([pair["a"], pair["b"]], kind)), None
    )
    assert first == (pair["relation"] if pair["relation"] in KINDS else None)


def test_a_url_joins_the_smallest_maximal_set_and_ties_go_by_name():
    paths = [
        "/s",
        "/s?c=1",
        "/s?z=1",
        "/s?d=1&c=1&e=1",
        "/s?y=1&c=1",
        "/s?b=1",
        "/s?b=2",
        "/s?b=1#x",
    ]
    assert clusters(paths) == [
        ["/s?b", "/s?b=1", "/s", "/s?b=1", "/s?b=2"],
        ["/s?c&y", "/s?y=1&c=1", "/s?c=1", "/s?y=1&c=1"],
    ]


def test_a_significant_parameters_value_is_part_of_the_path():
    paths = ["/?do=in&u=1", "/?do=out&u=1", "/?u=2&do=in"]
    assert clusters(paths, significant=["do"]) == [["/?do=in&u", paths[0], paths[0], paths[2]]]
    assert clusters(["/?spm=1", "/?spm=2"], "variant", significant=["spm"]) == []


def test_slugs_need_more_values_than_the_limit_and_never_take_the_first_position():
    paths = ["/a", "/b", "/c", "/blog/x/edit", "/blog/y/edit", "/blog/z/edit", "/blog/z/view"]
    assert clusters(paths, "template") == clusters(paths, "template", slugs=3) == []
    assert clusters(paths, "template", slugs=2) == [["/blog/{slug}/edit", paths[3], *paths[3:6]]]


@pytest.mark.parametrize(
    ("arguments", "error", "cause"),
    [
        (([SITE], "other"), ValueError, "one of"),
        ((["nope"],), InvalidURL, "nope"),
        ((SITE,), TypeError, "lists"),
    ],
)
def test_bad_arguments_are_named(arguments, error, cause):
    with pytest.raises(error, match=cause):
        cluster_urls(*arguments)


name_sets = st.frozensets(st.sampled_from("abcdefg")).map(lambda names: tuple(sorted(names)))
urls = st.builds(
    lambda start, path, names, value: (
        f"{start}/{'/'.join(path)}?{'&'.join(f'{n}={value}' for n in names)}"
    ),
    st.sampled_from([SITE, "http://www.example.com"]),
    st.lists(st.sampled_from(["p", "q", "P", "1", "2"]), max_size=2),
    name_sets,
    st.integers(0, 1),
)


@pytest.mark.parametrize("few", [0, 24])
@settings(max_examples=200)
@given(st.sets(name_sets, max_size=40))
def test_gathering_equals_the_definition(few, sets):
    maximal = [a for a in sets if not any(set(a) < set(b) for b in sets)]
    expected = {
        a: min((m for m in maximal if set(a) <= set(m)), key=lambda m: (len(m), m)) for a in sets
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(params, "_FEW", few)
        gathered = params.gather(sets)
    assert {names: home for home, joined in gathered.items() for names in joined} == expected


@given(st.lists(urls, unique=True, max_size=30), st.randoms(), st.sampled_from([None, 1, 2]))
def test_membership_does_not_depend_on_order(given_urls, rng, slugs):
    shuffled = rng.sample(given_urls, len(given_urls))
    for kind in KINDS:
        a, b = (
            {c.pattern: set(c.members) for c in cluster_urls(order, kind, slugs=slugs)}
            for order in (given_urls, shuffled)
        )
        assert a == b


@given(st.lists(urls, unique=True, max_size=30), st.sampled_from(["params", "template"]))
def test_representatives_and_unclustered_urls_cover_every_parameter(given_urls, kind):
    def parameters(some):
        parts = [url.partition("?") for url in some]
        return {
            (re.sub("/[12]", "/id", path) if kind == "template" else path, pair[:1])
            for path, _, query in parts
            for pair in ["", *query.split("&")]
        }

    found = cluster_urls(given_urls, kind)
    dropped = {member for c in found for member in c.members if member != c.representative}
    assert parameters(set(given_urls) - dropped) == parameters(given_urls)


@pytest.mark.parametrize("name", ["route@www.example.com", "r*@WWW.example.com/shop", "rou*"])
@pytest.mark.parametrize("preset", ["safe", "aggressive"])
def test_a_parameter_is_significant_wherever_a_rule_would_ignore_it(name, preset):
    rules, ignoring = Rules.of(preset), Rules.of(preset, parameters=[name])
    for host in ("www.example.com", "example.com", "other.example"):
        for path in ("/shop/a", "/Shop", "/shopping"):
            urls = [f"https://{host}{path}?route={n}" for n in range(2)]
            ignored = len({*map(ignoring.canonical, urls)}) == 1
            found = find_clusters(
                [*map(rules.canonical, urls)], "params", ShapeOptions([name]), rules
            )
            assert bool(found) != ignored, urls[0]


def test_a_scoped_parameter_splits_its_own_host_alone():
    urls = [f"https://{host}/?route={n}" for host in ("www.example.com", "b.example") for n in "12"]
    assert [c.members for c in cluster_urls(urls, significant=["route@www.example.com"])] == [
        urls[2:]
    ]
    with pytest.raises(ValueError, match="is not a host name"):
        cluster_urls(urls, significant=["route@"])
