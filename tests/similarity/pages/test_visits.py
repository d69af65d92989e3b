"""Which of a URL's fetches counts, and where its redirects lead."""

from itertools import permutations

import pytest

from benchmarks.inputs.warcs import SITE
from filters.responses import ODD, Response
from similarity.pages import evidence
from similarity.pages.visits import Fetch, Visit
from tests.support.commands import dedupsite
from tests.support.crawls import advice_on, gone, rows
from tests.support.small_sites import SIGN_IN, SmallSite, article

GOOD = Response(200, digest="md5:1", title="Good")


@pytest.mark.parametrize(
    ("history", "counts"),
    [
        ([GOOD, Response(429)], 0),
        ([GOOD, Response(503), Response(ODD)], 0),
        ([GOOD, Response(200, partial=True)], 0),
        ([Response(500), GOOD], 1),
        ([GOOD, Response(404)], 1),
        ([GOOD, Response(304)], 0),
        ([GOOD, Response(304, digest="md5:1")], 0),
        ([GOOD, Response(200, digest="md5:1")], 0),
        ([GOOD, Response(200, digest="md5:2")], 1),
        ([Response(404), Response(304)], 1),
        ([Response(404), Response(503)], 1),
    ],
)
def test_the_same_fetch_counts_in_any_order_of_the_records(history, counts):
    fetches = [
        Fetch(response._replace(time=f"2026010{day + 1}"), int(response is GOOD), day)
        for day, response in enumerate(history)
    ]
    for order in permutations(fetches):
        visit = Visit(SITE, SITE)
        for fetch in order:
            visit.answered(fetch)
        assert visit.response_record == counts


@pytest.mark.parametrize(
    "wall",
    [
        {"main": SIGN_IN},
        {"main": "<h1>Checking your browser</h1>"},
        {"main": "", "status": 302, "headers": {"Location": "/ask?to=%2Ftrees%2Ffir"}},
    ],
)
def test_a_later_wall_does_not_erase_a_page(wall):
    site = SmallSite().add("/trees/fir?x=1", article("fir"), "Fir")
    site.add("/ask?to=%2Ftrees%2Ffir", article("ask"), "Ask").add("/trees/fir", **wall)
    assert site.gone() == {"/trees/fir?x=1": "/trees/fir"}


@pytest.mark.parametrize(
    "to", ["/ok?r=/news/a", f"/ok?r={SITE}/news/a%3Fx", "/ok?r=%252Fnews%252Fa", "/consent"]
)
def test_a_temporary_redirect_to_a_gate_never_replaces_the_article(to):
    found = advice_on(rows(("/news/a", {"status": 302, "redirect": to}), (to, {})))
    assert found["/news/a"] == ("/news/a", evidence.WALL)


def test_a_long_chain_is_followed_to_its_end():
    hops = ((f"/{n}", {"status": 301, "redirect": f"/{n + 1}"}) for n in range(200))
    assert gone(rows(*hops, ("/200", {}))) == {f"/{n}": "/200" for n in range(200)}


def test_fragments_are_routes_only_where_their_pages_differ():
    pages = {"#a": "oak", "#b": "fir", "#top": "oak", "": "fir", "#c": "ash"}
    crawl = rows(*((f"/app{fragment}", {"html": article(n)}) for fragment, n in pages.items()))
    kept = dedupsite("clean", "-", stdin=crawl.decode()).stdout.split()
    assert kept == [f"{SITE}/app#{fragment}" for fragment in "abc"]
