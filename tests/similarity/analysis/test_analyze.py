import json
import random

import pytest

from benchmarks.inputs.warcs import SITE
from filters.rules import Rules
from similarity.analysis import buckets, endpoints, unfetched
from similarity.analysis.analyze import analyze
from similarity.analysis.results import Decisions, Removal
from similarity.analysis.sites import Options, hosts_of_site, site_of
from tests.support.commands import dedupsite
from tests.support.crawls import advice_on, crawl_of, gone, rows, site, warc


def mixed_list(seed):
    rng = random.Random(seed)
    for _ in range(400):
        path = rng.choice([f"/item/{rng.randrange(40)}", f"/a-{rng.choice('bcdefghijklm')}-title"])
        query = rng.choice(["", "", "?utm_source=a", f"?ref={rng.randrange(2)}", "?a=1&ref=1"])
        yield rng.choice([SITE, SITE.replace("https://", "http://www.")]) + path + query


@pytest.mark.parametrize("purpose", ["pages", "endpoints"])
@pytest.mark.parametrize("preset", ["safe", "aggressive"])
def test_a_site_too_large_for_memory_gets_the_same_verdicts(purpose, preset, monkeypatch):
    content, rules = "\n".join(mixed_list(1)).encode(), Rules.of(preset)
    whole = advice_on(content, rules, purpose=purpose)
    monkeypatch.setattr(buckets, "MAX_ITEMS_IN_MEMORY", 23)
    monkeypatch.setattr(unfetched, "RECORDS_PER_PARTITION", 31)
    monkeypatch.setattr(endpoints, "URLS_PER_BATCH", 7)
    assert advice_on(content, rules, purpose=purpose) == whole
    assert len(whole) > 100


def test_the_analysis_leaves_its_site_as_it_was():
    with crawl_of(warc(site())) as crawl:
        (own,) = crawl.sites()
        before = repr(own.visits)
        first = sorted(url[:5] for url in analyze(own, Options()).urls())
        analyze(own, Options(Rules.of("aggressive"), prefer="first"))
        assert repr(own.visits) == before
        assert sorted(url[:5] for url in analyze(own, Options()).urls()) == first


@pytest.mark.parametrize(
    ("prefer", "listed"), [("best", "/about"), ("shortest", "/about"), ("first", "/about?gclid=x")]
)
def test_every_spelling_that_a_rule_merges_competes(prefer, listed):
    content = f"{SITE}/about?gclid=x\n{SITE}/about\n{SITE}/about?gclid=y".encode()
    assert list(advice_on(content, Rules.of("trackers"), prefer)) == [listed]


def test_a_spelling_that_redirects_to_another_of_its_own_does_not_speak_for_them():
    content = rows(
        ("/a", {"status": 301, "redirect": "/a/"}),
        ("/a/", {"status": 301, "redirect": "/b"}),
        ("/b", {}),
    )
    assert gone(content, rules=Rules.of("aggressive"), prefer="first") == {"/a/": "/b"}


@pytest.mark.parametrize(("sites", "left"), [(2, 1), (3, 4)])
def test_temporary_redirects_from_many_sites_to_one_page_show_a_wall(sites, left):
    away = {"status": 302, "redirect": f"{SITE}/parked"}
    lines = [json.dumps({"url": f"https://s{n}.test/a"} | away) + "\n" for n in range(sites)]
    verdicts = advice_on("".join(lines).encode() + rows(("/parked", {})))
    assert sum(to == path for path, (to, _) in verdicts.items()) == left


def test_a_site_is_a_host_with_its_www_form():
    for host in ("a.test", "www.a.test", "www.www.a.test", "www.com", f"www.{'a' * 250}.test"):
        assert host in hosts_of_site(site_of(host))
    assert hosts_of_site("a.test") == ["a.test", "www.a.test"]


def test_a_decision_wins_and_an_excluded_url_stands_for_no_other():
    decisions = Decisions({1: Removal(2, "decision 1"), 3: Removal(None, "trap")}, {2})
    assert decisions.removal(1, 1, "") == Removal(2, "decision 1")
    assert decisions.removal(2, 1, "same content") is None
    assert decisions.removal(4, 1, "same content") == Removal(1, "same content")
    assert decisions.removal(5, 3, "same content") is None


@pytest.mark.parametrize(
    ("words", "verified"), [(["same"] * 3, True), (["red", "blue", "tan"], False)]
)
def test_suggest_verifies_no_rule_that_merges_pages_which_clean_keeps(words, verified):
    def page(number, word):
        rng = random.Random(number)
        text = " ".join("".join(rng.choices("abcdefgh", k=6)) for _ in range(400))
        return {"html": f"<title>Mug {number}</title><p>{text} Glaze: {word}.</p>"}

    variants = [(f"/mug{n}?finish=a{v}", page(n, w)) for n in range(8) for v, w in enumerate(words)]
    content = rows(*variants).decode()
    assert len(dedupsite("clean", "-", stdin=content).stdout.split()) == (8 if verified else 24)
    assert ('"verified": true' in dedupsite("suggest", "-", stdin=content).stdout) == verified
