import io
import json
import random

import pytest

from benchmarks.inputs.warcs import SITE, Fetch, framed
from dedupsite.dedup.compare import Comparison
from dedupsite.dedup.run import Run
from dedupsite.dedup.scope import Scope
from dedupsite.readers import read_batches
from filters.rules import Rules
from tests.support.crawls import PROSE, rows, warc


def changes(old, new, **scope):
    """Return each path's row, but for those that are plainly unchanged."""
    sides = (
        Run(Rules()).in_memory(("", b) for b in read_batches(io.BytesIO(content), responses=True))
        for content in (old, new)
    )
    lines = Comparison(*sides, Rules()).lines(Scope.of(scope), True)
    found = {(row := json.loads(line)).pop("url").removeprefix(SITE): row for _, line in lines}
    return {path: row for path, row in found.items() if row != {"change": "unchanged"}}


def kinds(old, new, **scope):
    return {
        p: row.get("to", row["change"]).removeprefix(SITE)
        for p, row in changes(old, new, **scope).items()
    }


def own(n, price="9.00"):
    return f"<h1>Mug {n}</h1>{PROSE.replace('twice', f'{n} times') * 3}<p>Price: ${price}</p>"


def crawl(seed, bodies=None, count=12):
    """The frame's counter and teasers are never the same."""
    bodies = {f"/{n}": own(n) for n in range(count)} | (bodies or {})
    return [
        Fetch(SITE + p, framed("Mugs", b, random.Random(f"{seed}{p}")))
        for p, b in bodies.items()
        if b
    ]


def redirect(path, to, status=301):
    return Fetch(SITE + path, "", status, {"Location": to})


def test_teasers_and_counters_are_no_change_and_one_word_or_image_is():
    edited = {
        "/1": own(1).replace("river", "lake", 1),
        "/2": own(2, "9.50"),
        "/3": own(3) + "<img src=/new.png>",
    }
    found = changes(warc(crawl(1)), warc(crawl(2, edited)))
    assert {path: row["change"] for path, row in found.items()} == dict.fromkeys(edited, "changed")
    assert found["/2"]["diff"] == ["- Price: $9.00", "+ Price: $9.50"]


@pytest.mark.parametrize(
    "edit", [lambda n: own(n, "11.00"), lambda n: own(n).replace("Stoneware", "Glass")]
)
def test_new_prices_or_texts_on_every_page_are_changes(edit):
    edited = {f"/{n}": edit(n) for n in range(12)}
    assert kinds(warc(crawl(1)), warc(crawl(2, edited))) == dict.fromkeys(edited, "changed")


def test_a_new_frame_and_new_markup_are_no_change():
    redesigned = [
        f._replace(body=f.body.replace("rights", "wrongs").replace('"middle"', '"centre"'))
        for f in crawl(2)
    ]
    assert changes(warc(crawl(1)), warc(redesigned)) == {}


def test_a_clock_is_no_change_even_on_a_single_page():
    old, new = (
        warc([Fetch(SITE + "/", f"{PROSE}<p>Made at {t}</p>")]) for t in ("10:00:01", "17:30:59")
    )
    assert changes(old, new) == {}


def test_statuses_and_redirects_tell_what_is_gone_and_what_has_moved():
    bodies = dict.fromkeys(["/0", "/1", "/2", "/3", "/4", "/5"], "") | {
        "/new": own(99),
        "/here": own(2),
        "/there": own(3),
    }
    answers = [Fetch(SITE + "/1", "No", 410), redirect("/2", "/hop"), redirect("/hop", "/here")]
    answers += [redirect("/4", "https://other.test/"), redirect("/5", "/1")]
    assert kinds(warc(crawl(1)), warc(crawl(2, bodies) + answers)) == {
        "/0": "gone",
        "/1": "gone",
        "/2": "/here",
        "/3": "/there",
        "/4": "https://other.test/",
        "/5": "gone",
        "/new": "added",
        "/hop": "added",
    }


def test_a_failed_fetch_proves_nothing_and_a_sign_in_page_is_no_new_address():
    old = rows(("/a", {}), ("/b", {}), ("/c", {"status": 404}), ("/d", {"status": 404}))
    new = rows(
        ("/a", {"status": 503}),
        ("/b", {"status": 302, "location": "/login"}),
        ("/c", {}),
        ("/d", {"status": 404}),
        ("/login", {}),
    )
    assert kinds(old, new) == {"/a": "unchanged", "/b": "changed", "/c": "added", "/login": "added"}
    assert "not compared" in changes(old, new)["/a"]["note"]


def test_without_pages_a_digest_counts_unless_most_differ():
    def table(digests, title="T"):
        return rows(
            *(
                (f"/{n}", {"digest": f"sha1:{d * 40}", "title": "T" if n else title})
                for n, d in enumerate(digests)
            )
        )

    assert kinds(table("aaaaa"), table("aaaab")) == {"/4": "changed"}
    restless = kinds(table("aaaaa"), table("bbbbb", "U"))
    assert [path for path, change in restless.items() if change == "changed"] == ["/0"]


def test_bare_lists_are_compared_in_any_spelling():
    old, new = f"{SITE}/a?x=1&y=2\n{SITE}/b\n", f"{SITE}/c\n{SITE}/%61?y=2&x=1\n{SITE}/c\n"
    assert kinds(old.encode(), new.encode()) == {"/b": "gone", "/c": "added"}


def test_a_scope_keeps_what_is_in_it_on_either_side():
    old, new = rows(("/a", {}), ("/b", {"status": 500})), rows(("/a", {"status": 404}))
    assert kinds(old, new, status=["200"]) == {"/a": "gone"}


def test_one_word_of_the_menu_is_no_change_though_its_link_differs_on_each_page():
    def menus(word):
        menu = "<ul><li>Home<li>Shop<li>Help<li><a href=/{}>{}</a></ul>"
        return {f"/{n}": own(n) + menu.format(n + 1, word) for n in range(12)}

    assert changes(warc(crawl(1, menus("next"))), warc(crawl(2, menus("forward")))) == {}


def test_the_difference_of_a_long_line_shows_the_place():
    old, new = (
        warc([Fetch(SITE + "/", f"<p>{'so ' * 2000}{w} {'on ' * 2000}")]) for w in ("red", "blue")
    )
    went, came = changes(old, new)["/"]["diff"]
    assert (" red " in went, " blue " in came, len(came) < 250) == (True, True, True)
