"""A trap takes in no page that has content of its own."""

from calendar import timegm
from itertools import product

import pytest

from benchmarks.inputs.warcs import SITE
from filters import canonical_url
from similarity.analysis.results import analyze_sites
from similarity.analysis.sites import Options
from similarity.traps.find import find_traps
from tests.support.crawls import crawl_of
from tests.support.small_sites import SmallSite, article

MONTHS = [timegm((2026 + n // 12, n % 12 + 1, 1, 0, 0, 0)) for n in range(120)]


def trapped(site):
    with crawl_of(site.warc) as crawl:
        (report,) = analyze_sites(crawl, Options())
        return {url.removeprefix(SITE) for trap in report.traps() for url in trap.urls}


def test_a_loop_of_folders_keeps_the_shortest_url_of_a_page_that_is_only_there():
    site, link = SmallSite(), '<a href="trees/fir">Again</a>'
    site.add("/d/oak", article("oak") + link, "Oak")
    loops = [f"/{'d/' * depth}{name}" for name in ("oak", "ash") for depth in range(2, 7)]
    for path in loops:
        site.add(path, article(path[-3:]) + link, path[-3:])
    assert trapped(site) == {*loops} - {"/d/d/ash"}


def test_filters_leave_out_the_items_that_share_their_path():
    site = SmallSite().add("/find?a=1&b=1&id=7", article("seven"), "Seven")
    lists = [f"/find?a={a}&b={b}&c={c}" for a, b, c in product("xyz", "klmn", "pqr")]
    for path in [*lists, "/find?a=x&b=k&c=p&d=1"]:
        site.add(path, f"<h1>Search</h1><p>{len(path)} results for {path}</p>", "Search")
    assert trapped(site) == {*lists, "/find?a=x&b=k&c=p&d=1"}


@pytest.mark.parametrize(
    ("form", "numbers", "is_trap"),
    [
        ("/calendar?time={}", MONTHS, True),
        ("/x?at={}000", [seconds - 8 * 3600 for seconds in MONTHS], True),
        ("/calendar/{}/", MONTHS, True),
        ("/item?id={}", [seconds + 1234 for seconds in MONTHS], False),
    ],
)
def test_a_calendar_can_count_in_unix_seconds(form, numbers, is_trap):
    found = find_traps([canonical_url(SITE + form.format(n)) for n in numbers], {}, iter)
    assert [each.trap.kind for each in found] == ["calendar"] * is_trap
