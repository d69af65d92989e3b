import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from filters import InvalidRule, canonical_url, load_rules, request_fingerprint
from filters.rules import PRESETS, SWITCHES, Rules
from filters.rules.reasons import why_duplicate
from filters.urls.fingerprints import fingerprint
from tests.support.urls import PAIRS, ruled_urls

PLAIN = "https://example.com/a/?x=1"
CASES = [
    ("scheme", "http://example.com/a/?x=1", "scheme"),
    ("www", "https://www.example.com/a/?x=1", "www"),
    ("sessions", "https://example.com/a/;jsessionid=AB.n1?x=1", "session id"),
    ("sessions", "https://example.com/a/?PHPSESSID=1&x=1", "session id"),
    ("sessions", f"https://example.com/(S({'a1' * 12}))/a/?x=1", "session id"),
    ("path-case", "https://example.com/A/?x=1", "path case"),
    ("index-files", "https://example.com/a/index.html?x=1", "index file"),
    ("trailing-slash", "https://example.com/a?x=1", "trailing slash"),
    ("trackers", "https://example.com/a/?utm_source=a&x=1&gclid=b&fbclid=c&spm=d", "tracker"),
    ("routes", "https://example.com/a/?x=1#/cart", "route"),
]


@pytest.mark.parametrize(("switch", "url", "label"), CASES)
def test_each_switch_ignores_its_own_difference_and_is_named_for_it(switch, url, label):
    alone, others = Rules.of(switches=[switch]), Rules(frozenset(SWITCHES) - {switch})
    assert alone.canonical(url) == alone.canonical(PLAIN)
    assert others.canonical(url) != others.canonical(PLAIN)
    assert why_duplicate(url, PLAIN, Rules(frozenset(SWITCHES))) == [f"rule: {label}"]


@pytest.mark.parametrize(
    ("url", "canonical"),
    [
        (
            "http://WWW.example.com:443/É/Index.PHP/?sid=7&Q=A",
            "https://example.com/%C3%89?Q=A&sid=7",
        ),
        (f"https://www.com/?sid={'ab12' * 8}#/Cart", "https://www.com/#/Cart"),
        ("https://www2.example.com:80/reindex.html", "https://www2.example.com:80/reindex.html"),
    ],
)
def test_aggressive_forms_are_frozen(url, canonical):
    assert Rules.of("aggressive").canonical(url) == canonical


def test_aggressive_joins_the_labelled_variants_and_no_distinct_pair():
    rules = Rules.of("aggressive")
    for pair in PAIRS:
        if pair["relation"] != "params":
            same = rules.canonical(pair["a"]) == rules.canonical(pair["b"])
            assert same == (pair["relation"] in ("duplicate", "variant")), pair


@pytest.mark.parametrize(
    ("parameter", "query", "left"),
    [
        ("ref", "ref=1&refs=2&Ref=3&a=ref&ref", "Ref=3&a=ref&refs=2"),
        ("s_*", "s_a=1&s_=2&as_b=3", "as_b=3"),
        ("tag[]", "tag%5B%5D=1&tag=2", "tag=2"),
        ("来源", "来源=1&a=2", "a=2"),
        ("ref@EXAMPLE.com", "ref=1&a=2", "a=2"),
        ("ref@example.org", "ref=1&a=2", "a=2&ref=1"),
    ],
)
def test_parameters_are_ignored_by_name_pattern_and_host(parameter, query, left):
    canonical = Rules.of(parameters=[parameter]).canonical(f"https://example.com:8443/?{query}")
    assert canonical.partition("?")[2] == left


def test_a_rule_holds_only_within_its_scope():
    rules = Rules.of("safe", ["trailing-slash@a.example"], ["ref@a.example/博客/", "x@b.example"])
    cases = {
        "a.example/博客/?ref=1": "a.example/博客",
        "a.example/博客/1?ref=1&x=1": "a.example/博客/1?x=1",
        "a.example/博客s?ref=1": "a.example/博客s?ref=1",
        "www.a.example/博客/?ref=1": "www.a.example/博客/?ref=1",
        "b.example/博客/?ref=1&x=1": "b.example/博客/?ref=1",
    }
    for url, expected in cases.items():
        assert rules.canonical(f"https://{url}") == canonical_url(f"https://{expected}")
    wider = rules.union(Rules.of("safe", ["www@www.a.example", "path-case"], ["y@www.a.example/A"]))
    assert wider.canonical("https://www.a.example/A/?y=1") == "https://a.example/a"
    assert Rules.from_json(wider.to_json()) == wider
    with pytest.raises(InvalidRule, match="only a parameter's rule"):
        Rules.of(switches=["www@a.example/b"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_rules_file_of_version_1_opens(tmp_path, encoding):
    text = '{"version": 1, "ignore": ["www@a.example"], "parameters": ["来源@a.example/b"]}'
    (tmp_path / "r").write_text(text, encoding)
    rules, url = load_rules(tmp_path / "r"), "https://www.a.example/b?来源=1"
    assert rules.canonical(url) == "https://a.example/b"
    assert request_fingerprint("GET", url, rules=rules) == fingerprint("https://a.example/b")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("ref", "not JSON"),
        ("[]", "no rules file"),
        ('{"version": 3, "more": 1}', "newer version"),
        ('{"version": 1, "params": []}', "unknown field, 'params'"),
        ('{"version": 1, "parameters": "ref"}', "must be a list of strings"),
        ('{"version": 1, "ignore": ["ww"]}', "no rule 'ww'"),
    ],
)
def test_a_bad_rules_file_is_refused_with_its_name_and_the_cause(tmp_path, text, cause):
    (tmp_path / "r.json").write_text(text)
    with pytest.raises(InvalidRule, match=rf"r\.json: .*{cause}"):
        load_rules(tmp_path / "r.json")


def test_spelling_and_rules_are_named_together():
    rules = Rules.of("trackers", ["www"], ["utm_source", "ref@www.example.com"])
    url = "https://www.example.com:443/a/?x=1&utm_source=a&ref=b"
    assert why_duplicate(url, PLAIN, rules) == [
        "default port",
        "rule: www",
        "rule: tracker",
        "rule: parameter ref@www.example.com",
    ]


@pytest.mark.parametrize(
    "text", ["", "@host", "a=1", "a b", "a@", "a@b/*", "a@/b", "a@*.com", "a@b:1"]
)
def test_a_bad_parameter_rule_is_refused(text):
    with pytest.raises(InvalidRule):
        Rules.of(parameters=[text])


def test_stored_rules_of_version_1_open():
    stored = {"version": 1, "ignore": ["www", "trackers"], "parameters": ["a*", "b@example.com"]}
    assert Rules.from_json(stored) == Rules.of("trackers", ["www"], ["b@example.com", "a*"])
    assert Rules.from_json(stored).to_json() == stored
    with pytest.raises(InvalidRule, match="newer version"):
        Rules.from_json({"version": 2})


@settings(max_examples=600)
@given(ruled_urls, st.frozensets(st.sampled_from(list(SWITCHES))))
def test_canonicalising_twice_changes_nothing_under_any_rules(url, switches):
    presets = [Rules.of(preset) for preset in PRESETS]
    on_host = Rules.of("safe", [f"{s}@example.com" for s in switches], ["*@example.com/a"])
    for rules in [*presets, on_host, Rules.of("safe", switches, ["ref@www.example.com"])]:
        canonical = rules.canonical(url)
        assert rules.canonical(canonical) == canonical == canonical_url(canonical)


def test_a_string_alone_is_one_name_and_an_unknown_preset_is_named():
    assert Rules.of("safe", "www", "sort") == Rules.of("safe", ["www"], ["sort"])
    with pytest.raises(InvalidRule, match="no preset 'tracker'; choose from safe, trackers"):
        Rules.of("tracker")
