"""Skipping the URLs that are alone, and sharing sites among processes, change no outcome."""

import io
from contextlib import contextmanager

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.inputs.lists import crawl_like
from benchmarks.inputs.warcs import SITE
from dedupsite.dedup import crawl, progress
from dedupsite.dedup.clean import clean_list, lone_urls
from dedupsite.dedup.clean.clean_list import CleanList
from dedupsite.dedup.run import parsed_batches
from dedupsite.dedup.scope import Scope
from dedupsite.readers import ReadOptions, read_batches
from filters import canonical_url
from filters.rules import Rules, loosened
from similarity.analysis.results import Decisions, Removal
from similarity.analysis.sites import Options
from similarity.pages.forms import without_noise, without_tracking
from tests.support.crawls import site, warc

TOKEN = "0123456789abcdef0123456789abcdef"
ORIGINS = ["https://a.org", "http://a.org", "http://www.a.org", "http://a.org:443", "ws://b.org"]
ORIGINS += ["wss://www.www.b.org", "https://u@www.a.org", "https://u@a.org", "https://www.com"]
STEPS = ["/", "/a", "/A", "/index.html", "/Default.ASPX", f";JSESSIONID={TOKEN}", "/a&utm_x=1"]
STEPS += [f"/(S({TOKEN[:24]}))/"]
PAIRS = [
    "a=1",
    "UTM_x=a?b",
    "utm_y=/index.php",
    "spm=1",
    "spm=a.b.c",
    f"sid={TOKEN}",
    "z",
    "_gal=1",
]
PAIRS += ["CFID=7", f"cftoken={TOKEN}", "gclid"]
urls = st.builds(
    lambda origin, steps, pairs, end: f"{origin}/{''.join(steps)[1:]}?{'&'.join(pairs)}{end}",
    st.sampled_from(ORIGINS),
    st.lists(st.sampled_from(STEPS), max_size=2),
    st.lists(st.sampled_from(PAIRS), max_size=2),
    st.sampled_from(["", "", "#/a", "#/a?gclid=1", "#top"]),
)


def judged(files, decisions=None, purpose="pages", **how):
    batches = (
        ("f", batch)
        for content in files
        for batch in read_batches(io.BytesIO(content), ReadOptions(), responses=True)
    )
    with CleanList(Rules(), None, explains=True, **how) as clean:
        clean.read(parsed_batches(batches, Rules(), None))
        clean.judge(Options(purpose=purpose), decisions or Decisions(), Scope())
        rows = [outcome.report_row() for outcome in clean.outcomes()]
        return rows, list(clean.urls()), list(clean.listed()), clean.totals, clean.summary


@pytest.fixture(autouse=True, scope="module")
def _small_limits():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(clean_list, "MIN_URLS_WORTH_SKIPPING", 0)
        patch.setattr(crawl, "MIN_COST_OF_A_PROCESS", 1)
        patch.setattr(lone_urls, "RECORDS_SORTED_AT_ONCE", 5)
        yield


@settings(max_examples=300)
@given(urls)
def test_a_url_is_never_alone_beside_its_form_without_noise(url):
    canonical = canonical_url(url)
    plain = loosened(
        without_tracking(canonical), Rules.of(switches=["scheme", "www", "index-files"]).steps
    )
    assert without_noise(canonical) == plain
    hashes = lone_urls.UrlHashes()
    hashes.add([canonical, "", plain])
    both = 0 if plain == canonical else lone_urls.RELATED
    assert hashes.firsts().tolist() == [both, lone_urls.NO_URL, both]


@settings(max_examples=40)
@given(st.lists(urls | st.sampled_from(["mailto:x", "a.org/a"]), max_size=25))
def test_skipping_lone_urls_changes_no_outcome(lines):
    files = ["\n".join(["https://a.org/", *lines]).encode()]
    assert judged(files, skips_lone_urls=True) == judged(files)


def test_endpoints_with_no_responses_are_those_of_the_whole_analysis(monkeypatch):
    odd = [
        "https://a.org/item/1?print=1",
        "https://a.org/item/22?print=0",
        "https://u@a.org/item/3",
    ]
    files = ["\n".join([*odd, *crawl_like(600)]).encode()]
    in_bulk = judged(files, purpose="endpoints")
    monkeypatch.setattr(clean_list, "bare_endpoints", lambda site, options: None)
    assert in_bulk == judged(files, purpose="endpoints")
    assert in_bulk[1][0] == odd[1]


def test_lone_urls_count_in_choosing_between_two_hosts():
    lone = [f"https://www.a.org/{n}" for n in range(3)]
    files = ["\n".join(["https://a.org/x", "https://www.a.org/x", *lone]).encode()]
    rows, *_ = judged(files, skips_lone_urls=True)
    assert [row["reason"] == "no response" for row in rows[:2]] == [False, True]


@pytest.mark.parametrize("purpose", ["pages", "endpoints"])
def test_fetched_and_decided_urls_fare_the_same_on_several_cores(purpose):
    lines = [f"{SITE}/nowhere", f"{SITE}/?utm_source=a", *crawl_like(300)]
    files, decisions = ["\n".join(lines).encode(), warc(site())], Decisions({0: Removal(None, "x")})
    alone = judged(files, decisions, purpose)
    shared = judged(files, decisions, purpose, skips_lone_urls=purpose == "pages", processes=3)
    assert shared == alone
    assert alone[0][0]["status"] == "excluded"


@pytest.mark.parametrize(
    ("content", "unit"),
    [(warc(site()), " pages"), ("\n".join(crawl_like(99)).encode(), " URLs")],
    ids=["crawl", "list"],
)
def test_the_analysis_reports_its_progress(content, unit, monkeypatch):
    updates = []

    @contextmanager
    def display(name, unit):
        yield lambda done, total: updates.append((unit, done, total))

    monkeypatch.setattr(progress, "_AMOUNT_PER_UPDATE", 1)
    before = progress.display.set(display)
    try:
        judged([content])
    finally:
        progress.display.reset(before)
    units, amounts, totals = zip(*updates, strict=True)
    assert {*units} == {unit}
    assert list(amounts) == sorted(amounts)
    assert amounts[0] < totals[0] / 2 < amounts[-1]
