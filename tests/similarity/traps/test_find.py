import io
import random
from itertools import combinations, product

import pytest

from benchmarks.inputs.warcs import SITE, Fetch, framed
from dedupsite.dedup.crawl import Crawl
from dedupsite.dedup.run import Run
from dedupsite.readers import read_batches
from filters import canonical_url
from filters.rules import Rules
from filters.traps import Traps, this_month
from similarity.analysis.results import analyze_sites
from similarity.analysis.sites import Options
from similarity.traps.find import find_traps
from tests.support.crawls import site, warc
from tests.support.texts import article

NOW = this_month()
NAMES = [
    "Januar",
    "Februar",
    "März",
    "April",
    "Mai",
    "Juni",
    "Juli",
    "August",
    "September",
    "Oktober",
    "November",
    "Dezember",
]
FILTERS = {"colour": "rgb", "size": "sml", "brand": "xyz", "sort": "ud"}


def in_urls(paths):
    found = find_traps([canonical_url(SITE + path) for path in paths], {}, iter)
    return {each.trap.kind: [paths[n] for n in each.members] for each in found}


def in_crawl(pages):
    """The site's other pages show what its frame and its teasers are."""
    fetches = [Fetch(SITE + p, framed("List", own, random.Random(p))) for p, own in pages.items()]
    batches = read_batches(io.BytesIO(warc(site(60) + fetches)), responses=True)
    with Crawl(Rules()) as crawl:
        for outcomes in Run(Rules()).in_memory(("", batch) for batch in batches):
            crawl.add(outcomes.parsed)
        found = [trap for report in analyze_sites(crawl, Options()) for trap in report.traps()]
    return [url.removeprefix(SITE) for each in found for url in each.urls]


def months(form, first, last):
    return [form.format(y=n // 12, m=n % 12 + 1) for n in range(first, last)]


@pytest.mark.parametrize(
    "form",
    [
        "/c?month={y}-{m:02}",
        "/c/{y}/{m}/",
        "/c?m={m}&y={y}",
        "/c.php?date={y}{m:02}01&v=1",
        "/c?d=01.{m:02}.{y}",
        "/c/{y}-{m:02}.html",
        "/c?at={y}%2F{m}",
    ],
)
def test_a_calendar_that_runs_far_ahead_is_a_trap_but_for_the_present(form):
    paths = months(form, NOW, NOW + 40)
    assert in_urls(paths) == {"calendar": paths[4:]}


@pytest.mark.parametrize(
    "paths",
    [
        months("/blog/{y}/{m:02}/", NOW - 200, NOW),
        months("/blog/{y}/{m:02}/a-title-of-a-post", NOW, NOW + 40),
        [f"/item?id={n}" for n in range(203001, 203400)],
        [f"/list?page={n}" for n in range(500)],
        [f"/mug?colour={c}&size={s}&lid={n}" for c, s, n in product(range(5), repeat=3)],
        [f"/doc?id={n:032x}a&lang=en" for n in range(10**9, 10**9 + 50)],
        ["/news/news/", "/news/news/1", "/1/1/1/1/1", "/s?tag=a&tag=b&tag=c&tag=d"],
    ],
    ids=range(7),
)
def test_a_large_section_of_real_pages_is_no_trap(paths):
    assert in_urls(paths) == {}


@pytest.mark.parametrize(
    ("kind", "paths"),
    [
        ("segments", ["/x" + "/a/b" * n for n in range(1, 6)]),
        ("segments", ["/a/", "/a/b/a/c/a/", "/a/b/a/c/a/d/a/"]),
        ("parameters", ["/s?" + "&".join(["a=1"] * n) for n in range(1, 5)]),
        ("parameters", ["/in?to=/", "/in?to=/in%3Fto%3D/", "/in?to=/in%3Fto%3D/in%253Fto%253D/"]),
        ("session", ["/a", "/a;jsessionid=1", "/a;jsessionid=2"]),
        ("session", [f"/a?PHPSESSID={n}" for n in range(4)]),
    ],
)
def test_all_but_the_first_of_a_growing_series_is_a_trap(kind, paths):
    assert in_urls(paths) == {kind: paths[1:]}


def test_a_session_with_an_unknown_name_spares_a_pages_only_url():
    copies = [f"/{n}?s=a1b2c3d4e5f6a7b8c{n}" for n in range(5)]
    assert in_urls([*copies, "/0", "/1", "/2", "/3"]) == {"session": copies[:4]}


def test_combinations_of_filters_are_a_trap_and_later_ones_are_caught():
    chosen = (names for count in range(1, 5) for names in combinations(FILTERS, count))
    paths = [
        "/shop?" + "&".join(map("=".join, zip(names, values, strict=True)))
        for names in chosen
        for values in product(*map(FILTERS.get, names))
    ]
    assert in_urls(paths) == {"filters": [path for path in paths if path.count("&") > 1]}
    (found,) = find_traps([canonical_url(SITE + path) for path in paths], {}, iter)
    assert Traps([found.trap]).catching(f"{SITE}/shop?a=1&b=2&c=3")
    assert not Traps([found.trap]).catching(f"{SITE}/shop?a=1&b=2&page=3&utm_source=4")


def test_responses_tell_the_empty_months_of_a_past_calendar():
    paths = months("/c/{y}/{m}/", NOW - 90, NOW - 20)
    pages = {
        p: f'<h1>{NAMES[n % 12]} {2000 + n}</h1><p>Nichts.</p><a href="{p}">Weiter</a>'
        for n, p in enumerate(paths)
    }
    full = {path: f"<p>{article(n)}</p>" for n, path in enumerate(paths)}
    assert (
        in_crawl(pages | {path: full[path] for path in (paths[30], paths[33])})
        == paths[:30] + paths[34:]
    )
    assert in_crawl(full) == []


def test_responses_tell_where_a_list_ends():
    def page(n, items):
        return f'<h1>Page {n}</h1><ul>{items}</ul><a href="?page={n + 1}">Next</a>'

    real = {f"/l?page={n}": page(n, f'<li><a href="/item/{n}">Item {n}</a>') for n in range(1, 21)}
    past = {f"/l?page={n}": page(n, "<li>No results") for n in range(21, 30)}
    assert in_crawl(real) == []
    assert in_crawl(real | past) == list(past)[1:]
