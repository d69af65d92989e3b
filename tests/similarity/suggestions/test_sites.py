import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.inputs.crawls import generate
from filters.rules import Rules
from filters.urls.canonical import canonical_url, host_of
from similarity.suggestions import groups
from similarity.suggestions.findings import Address
from similarity.suggestions.sites import learn_site
from tests.support.texts import article, edited


def findings(pages):
    """`pages` has a URL, or a path on example.com, and a text or None for each."""
    numbers, addresses = {}, {}
    for url, text in pages:
        canonical = canonical_url(url if "://" in url else f"https://example.com{url}")
        address = addresses.setdefault(canonical, Address(url, canonical, []))
        address.texts.extend([] if text is None else [numbers.setdefault(text, len(numbers))])
    texts = list(numbers)
    return learn_site([*addresses.values()], lambda wanted: [{n: texts[n] for n in wanted}])


def rules(pages):
    return Rules().union(*(finding.difference.rules for finding in findings(pages)))


def learned(pages):
    stored = rules(pages).to_json()
    return [rule.replace("@example.com", "") for rule in stored["ignore"] + stored["parameters"]]


def spelled(*forms, count=8, start=0):
    """Each page under each form of its URL."""
    return [(form.format(n), article(n)) for n in range(start, start + count) for form in forms]


@pytest.mark.sampled(every=2)
@pytest.mark.parametrize("seed", [201, 202])
def test_planted_parameters_are_found_and_no_trap_is(seed):
    crawl, sites = generate(seed, hosts=20), {}
    for record in crawl.records:
        sites.setdefault(host_of(record["url"]), []).append((record["url"], record["text"]))
    found, fooled = crawl.score(Rules().union(*map(rules, sites.values())))
    assert (found >= 0.95 * len(crawl.harmless), fooled) == (True, 0)


@pytest.mark.parametrize(
    ("other", "rule"),
    [
        ("/a/{}/?ref=x", ["ref"]),
        ("/a/{}/?utm_source=x&utm_medium=y", ["trackers"]),
        ("/a/{}/;jsessionid=1", ["sessions"]),
        ("http://example.com/a/{}/", ["scheme"]),
        ("https://www.example.com/a/{}/", ["www"]),
        ("/a/{}", ["trailing-slash"]),
        ("/a/{}/index.html", ["index-files"]),
        ("/A/{}/", ["path-case"]),
        ("/a/{}/?a*=1", []),
    ],
)
def test_each_kind_of_difference_is_learned_from_enough_pages(other, rule):
    assert learned(spelled("/a/{}/", other)) == rule
    assert learned(spelled("/a/{}/", other, count=4) + spelled("/b/{}", start=9)) == []
    differing = [(other.format(n), article(-n)) for n in range(1, 9)]
    assert learned(spelled("/a/{}/") + differing) == []


def test_the_evidence_and_the_saving_are_counted():
    pages = spelled("/a/{}", "/a/{}?ref=x", "/a/{}?ref=y", count=30)
    pages += [("/a/0?ref=z", article("changed")), ("/a/1?ref=z", edited(article(1)))]
    pages += [("/a/2?ref=unfetched", None), ("/other?ref=1", None)]
    (finding,) = findings(pages)
    evidence = finding.evidence
    assert (evidence.pages, evidence.same, evidence.nearly, evidence.different) == (29, 61, 1, 1)
    assert (evidence.counter_examples, finding.saves) == ([("/a/0", "/a/0?ref=z")], 63)
    assert learned([*pages, ("/a/3?ref=z", article("changed too"))]) == []


def test_a_parameter_that_matters_under_one_path_is_ignored_only_under_the_others():
    pages = spelled("/blog/{}", "/blog/{}?v=x", count=40)
    pages += spelled("/shop/help/{}", "/shop/help/{}?v=x", start=50)
    pages += [(f"/shop/find?v={n}", article(-n)) for n in (1, 2)]
    assert learned(pages) == ["v/blog", "v/shop/help"]


@pytest.mark.parametrize(
    "answer",
    [lambda n: "", lambda n: article("error"), lambda n: f"{article('wall', 40)} page {n}"],
)
def test_stock_answers_are_no_evidence_either_way(answer):
    stock = [(f"/closed/{n}{query}", answer(n)) for n in range(30) for query in ("", "?ref=x")]
    assert learned(stock + spelled("/a/{}")) == []
    failing = [(f"/a/{n}?ref=y", answer(n)) for n in range(4)]
    assert learned(stock + failing + spelled("/a/{}", "/a/{}?ref=x", "/a/{}?ref=z")) == ["ref"]


def test_defaults_tokens_and_small_changes_of_one_parameter_are_no_rules():
    assert learned(spelled("/a/{}", "/a/{}?page=1")) == []
    assert learned([*spelled("/a/{}", "/a/{}?skin=light"), ("/a/99?skin=dark", article(99))]) == []
    walls = [(f"/a/{n}", article("wall")) for n in range(8)]
    assert learned(walls + spelled("/a/{}?key=x", "/a/{}?key=y")) == []
    models = [(f"/a/{n}?m={m}", edited(article(n), m)) for n in range(8) for m in (1, 2)]
    assert learned(models + spelled("/b/{}", "/b/{}?ref=x", start=9)) == ["ref"]


def test_rules_that_are_each_harmless_never_merge_two_pages_together():
    pages = spelled("/a/{}", "/a/{}?x=1", "/a/{}?x=2", "/a/{}?y=1", "/a/{}?y=2")
    pages += [("/b?x=1&y=1", article(20)), ("/b?x=2&y=2", article(21))]
    assert learned(pages) == ["x", "y/a"]


def test_comparisons_grow_with_the_documents_and_not_with_their_pairs(monkeypatch):
    calls, compare = [], groups.compare
    monkeypatch.setattr(groups, "compare", lambda *both: calls.append(1) or compare(*both))
    assert learned(spelled(*(f"/a/{{}}?ref={n}" for n in range(40)))) == ["ref"]
    assert len(calls) == 8 * 39


def test_without_texts_there_are_only_hints():
    token = "0123456789abcdef01234567"
    queries = "utm_source=a&PHPSESSID={n}&visit={t}{s}&_=170000000{n}&id={t}{n}&doc={t}{n}&page={n}"
    urls = [f"/{n}?" + queries.format(n=n, t=token, s=n % 2) for n in range(8)]
    found = findings((url, None) for url in urls)
    assert {each.difference.parameter: (each.verified, each.evidence.hint) for each in found} == {
        "utm_source": (False, "a known tracker"),
        "PHPSESSID": (False, "a known session id"),
        "visit": (False, "its values look like session ids"),
        "_": (False, "its values look like timestamps"),
    }


odd = st.text("aZ@,?*%2[]; +'/.\\中", min_size=1, max_size=4)


@given(odd, odd)
def test_whatever_is_learned_can_be_stored_and_does_its_work(name, folder):
    start = f"https://example.com/x{folder.replace('?', '')}/"
    pages = [
        (f"{start}{n}{query}", article(n, 30)) for n in range(5) for query in ("", f"?{name}=1")
    ]
    found = rules(pages + [(f"/z?{name}={n}", article(-n, 30)) for n in (1, 2)])
    assert Rules.from_json(found.to_json()) == found
    assert len({found.canonical(url) for url, _ in pages}) == (5 if found.parameters else 10)
    assert found.parameters or "*" in name + folder
