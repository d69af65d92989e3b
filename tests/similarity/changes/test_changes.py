import io
import json
import random

import pytest

from benchmarks.inputs.warcs import SITE, Fetch, framed
from dedupsite.dedup.compare import Comparison, NothingToCompare
from dedupsite.dedup.run import Run
from dedupsite.dedup.scope import Scope
from dedupsite.readers import read_batches
from filters.rules import Rules
from similarity.changes import ignored_text
from similarity.changes.ignored_text import BadPattern, IgnoredText
from similarity.changes.kinds import NOT_FETCHED, NOT_FOUND
from tests.support.crawls import PROSE, rows, warc
from tests.support.small_sites import SmallSite, article, canonical, paragraphs


def compared(old, new, ignored=()):
    sides = (
        Run(Rules()).in_memory(("", b) for b in read_batches(io.BytesIO(content), responses=True))
        for content in (old, new)
    )
    return Comparison(*sides, Rules(), IgnoredText(ignored))


def changes(old, new, ignored=(), by_page=False, **scope):
    """Return each path's row, but for those that are plainly unchanged."""
    comparison = compared(old, new, ignored)
    lines = (comparison.page_lines if by_page else comparison.lines)(Scope.of(scope), True)
    found = {(row := json.loads(line)).pop("url").removeprefix(SITE): row for _, line in lines}
    return {path: row for path, row in found.items() if row != {"change": "unchanged"}}


def site_wide(old, new):
    found = compared(old, new).site_changes(Scope())
    return [(each.what, each.old, each.new, each.pages) for each in found]


def later(content):
    """Five weeks after the usual day, which is 5 January 2026 at 10:00."""
    return content.replace(b"2026-01-05T10:00:00Z", b"2026-02-09T17:30:00Z")


def recrawl(extra, count=12, foot=("", "")):
    """`extra` gives a page's last paragraph, from its number and that of the crawl."""
    page = "<title>Mug {n} | Shop</title><main>{own}<p>{extra}</p></main><footer>{foot}</footer>"
    old, new = (
        warc(
            Fetch(f"{SITE}/{n}", page.format(n=n, own=own(n), extra=extra(n, k), foot=foot[k]))
            for n in range(count)
        )
        for k in (0, 1)
    )
    return old, later(new)


def answers(kind, *sides):
    headers = {"Content-Type": kind}
    return [
        warc(Fetch(f"{SITE}/{n}", body, 200, headers) for n, body in enumerate(bodies))
        for bodies in sides
    ]


def kinds(old, new, **scope):
    return {
        p: row.get("to", row["change"]).removeprefix(SITE)
        for p, row in changes(old, new, **scope).items()
    }


def own(n, price="9.00"):
    return f"<h1>Mug {n}</h1>{PROSE}{paragraphs(n)}<p>Price: ${price}</p>"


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


@pytest.mark.parametrize(
    ("before", "after", "is_change"),
    [
        ("Made at 10:00:01", "Made at 17:30:02", False),
        ("Made at 18:00:01", "Made at 01:30:02", False),  # In another time zone.
        ("Opens at 10:00:01", "Opens at 12:11:59", True),
        ("Today is Monday, 5 January 2026", "Today is Monday, 9 February 2026", False),
        ("Heute ist der 5. Januar 2026", "Heute ist der 9. Februar 2026", False),
        ("今天是2026年1月5日 星期一", "今天是2026年2月9日 星期一", False),
        ("Due on 5 March 2026", "Due on 9 April 2026", True),
        ("Due on 2026-01-05", "Due on 2026-03-01", True),
        ("Due on 2026-01-05, room 4", "Due on 2026-02-09, room 5", True),
        ("Posted 2 days ago", "Posted 5 weeks ago", False),
        ("发表于3天前", "发表于1个月前", False),
        ("Posted 2 days ago", "Posted 3 days ago", True),
        ("Posted 2 days ago by Ann", "Posted Jan 3 by Ann", False),
        ("Posted 2 days ago by Ann", "Posted Jan 20 by Ann", True),
        ("3 days", "5 weeks", False),
        ("3 days", "4 days", True),
    ],
)
def test_a_time_is_no_change_only_if_it_follows_the_fetch(before, after, is_change):
    crawls = recrawl(lambda _, k: (before, after)[k], count=1)
    assert kinds(*crawls) == ({"/0": "changed"} if is_change else {})


def test_an_edit_of_the_template_is_reported_once():
    crawls = recrawl(lambda *_: "", foot=("Call 555 0100", "Call 555 0199"))
    renamed = crawls[0], crawls[1].replace(b"| Shop", b"| Mart")
    assert changes(*renamed) == {}
    assert sorted(site_wide(*renamed)) == [
        ("template", "Call 555 0100", "Call 555 0199", 12),
        ("template", "Shop", "Mart", 12),
    ]


@pytest.mark.parametrize(
    ("extra", "what"),
    [
        (lambda n, k: f"Posts: {(30, 41, 1)[n % 3] + k * (n % 3 + 1)}", "counter"),
        (lambda n, k: f"{n * 40 + 1 + k * 900:,} view{'s' * (n + k > 0)}", "counter"),
        (lambda n, k: f"<img src=/mug{n}.png?v={1700 + k}>", "link parameter"),
        (lambda n, k: f"<a href=/like?id={n}&nonce=a{n}f{k}>Like it</a>", "link parameter"),
    ],
)
def test_a_counter_or_a_stamp_that_moves_everywhere_is_reported_once(extra, what):
    crawls = recrawl(extra)
    assert changes(*crawls) == {}
    assert [(row[0], row[3]) for row in site_wide(*crawls)] == [(what, 12)]


@pytest.mark.parametrize(
    ("extra", "count"),
    [
        (lambda n, k: f"{20 + n % 2 - k} in stock", 12),
        (lambda n, k: f"Dose: {5 + 5 * k} mg", 4),
        (lambda n, k: f"Only ${20 + n % 2 + k}", 12),
        (lambda n, k: ("In stock", "Recalled")[k], 12),
        (lambda n, k: f"<a href=//video.test/watch?v=a{n}b{k}>Watch it</a>", 4),
    ],
)
def test_an_edit_of_every_pages_own_content_is_a_change_of_each(extra, count):
    assert kinds(*recrawl(extra, count)) == {f"/{n}": "changed" for n in range(count)}


def test_new_entries_on_every_list_are_changes():
    def lists(first):
        links = "<li><a href=/{0}>The story of mug {0}</a>"
        entries = ("".join(map(links.format, range(first + n, first + n + 5))) for n in range(4))
        return warc(Fetch(f"{SITE}/list{n}", f"<h1>News<ul>{e}") for n, e in enumerate(entries))

    assert kinds(lists(0), lists(10)) == {f"/list{n}": "changed" for n in range(4)}


def test_cards_that_quote_other_pages_are_the_templates():
    def shop(step):
        site, card = SmallSite(names=[]), "<div><a href=/{0}><img src=/{0}.png></a><p>Mug {0}</div>"
        for n in range(12):
            cards = "".join(card.format((n + step * k) % 12) for k in (1, 2))
            site.add(
                f"/{n}", own(n) + f"<h2>Seen lately</h2><div>{cards}</div>" * (n % step > 0), n
            )
        return site.warc

    assert changes(shop(3), shop(4)) == {}
    assert [row[0] for row in site_wide(shop(3), shop(4))] == ["template"]


def test_json_is_compared_by_its_data_and_a_timing_is_reported_once():
    old = [json.dumps({"id": n, "took": 3 + n, "size": 1.5, "tags": ["a", "b"]}) for n in range(5)]
    new = [f'{{"tags": ["a", "b"], "took": {n + 9}, "size": 1.50, "id": {n}}}' for n in range(5)]
    new[1], new[2] = new[1].replace('"a", "b"', '"b", "a"'), new[2].replace("1.50", "2")
    crawls = answers("application/json", old, new)
    assert kinds(*crawls) == {"/1": "changed", "/2": "changed"}
    assert changes(*crawls)["/2"]["diff"] == ["- size: 1.5", "+ size: 2"]
    assert site_wide(*crawls) == [("field", "took: 3", "took: 9", 5)]


@pytest.mark.parametrize(
    "fields", [('"state": "fine"', '"state": "recalled"'), ('"price": 4', '"price": 5')]
)
def test_a_word_or_a_price_that_changes_in_every_answer_is_a_change_of_each(fields):
    sides = ([f'{{"id": {n}, {field}}}' for n in range(5)] for field in fields)
    assert len(changes(*answers("application/json", *sides))) == 5


def test_a_feed_is_compared_by_its_entries():
    feed = "<rss><channel><lastBuildDate>{}</lastBuildDate>"
    feed += "<item><title>{}</title></item></channel></rss>"
    old, new = [feed.format("Mon", "Tea")] * 2, [feed.format("Tue", t) for t in ("Tea", "Rum")]
    assert changes(*answers("application/rss+xml", old, new)) == {
        "/1": {
            "change": "changed",
            "diff": ["- rss.channel.item.title: Tea", "+ rss.channel.item.title: Rum"],
        }
    }


@pytest.mark.parametrize(
    "body", ["{broken", "[" * 100_000, '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>'], ids=len
)
def test_data_that_cannot_be_read_is_compared_by_its_digest(body):
    crawls = answers("application/json", [body, body], [body, body + " "])
    assert kinds(*crawls) == {"/1": "changed"}


def test_a_page_that_says_it_is_missing_is_gone_and_one_with_a_new_canonical_has_moved():
    old = SmallSite().add("/yew", article("yew"), "Yew").add("/ash", article("ash"), "Ash")
    new = SmallSite().add("/yew", "<h1>Page not found</h1><p>Sorry.</p>", "Page not found")
    for path in ("/ash", "/mountain-ash"):
        new.add(path, article("mountain ash"), "Mountain ash", canonical("/mountain-ash"))
    assert kinds(old.warc, new.warc) == {"/yew": "gone", "/ash": "/mountain-ash"}


def test_by_page_each_has_one_line_with_the_aliases_of_both_crawls():
    old, new = SmallSite(names=[]), SmallSite(names=[])
    for path in ("/a", "/a?via=1", "/b", "/b?via=1", "/c", "/d", "/e"):
        old.add(path, article(path[1]), path[1])
    for path in ("/a", "/a?via=2", "/b?via=1", "/moved", "/moved?via=1", "/f", "/f?via=1"):
        name = path[1].replace("m", "e")
        new.add(path, article(name) + "<p>More</p>" * (name == "a"), name)
    new.add_fetch(Fetch(f"{SITE}/c", "No", 404))
    found = {
        path: (row["change"], row.get("note"), [url.removeprefix(SITE) for url in row["aliases"]])
        for path, row in changes(old.warc, new.warc, by_page=True).items()
    }
    assert found == {
        "/a": ("changed", None, ["/a?via=1", "/a?via=2"]),
        "/b": ("unchanged", None, ["/b?via=1"]),
        "/c": ("gone", NOT_FOUND, []),
        "/d": ("gone", NOT_FETCHED, []),
        "/e": ("moved", None, ["/moved?via=1"]),
        "/f": ("added", None, ["/f?via=1"]),
    }


def test_ignored_text_is_no_change_and_hides_nothing_beside_it():
    crawls = recrawl(lambda n, k: f"<a href=/w>Weather</a>: {('sun', 'rain')[k]}. Size {n * k}", 2)
    assert changes(*crawls, ignored=[r"Weather ?: \w+\."]).keys() == {"/1"}
    assert changes(*crawls, ignored=["sun|rain", r"Size \d"]) == {}


def test_a_bad_or_endless_pattern_is_named(monkeypatch):
    with pytest.raises(BadPattern, match=r"\(a is no regular expression"):
        IgnoredText(["(a"])
    monkeypatch.setattr(ignored_text, "MAX_SECONDS", 0.01)
    with pytest.raises(BadPattern, match="takes too long"):
        IgnoredText(["(a|aa)+$"]).removed_from("a" * 80 + "!")


def test_a_side_with_no_urls_is_refused():
    with pytest.raises(NothingToCompare) as caught:
        compared(f"{SITE}/a\n".encode(), b'{"text": "no URL"}\n')
    assert caught.value.side == 1


def test_a_part_of_titles_that_only_one_crawl_takes_for_the_sites_name_is_no_change():
    def site(count):
        pages = (f"<title>Mug {n} - Sale</title><main>{own(n)}</main>" for n in range(count))
        return warc(Fetch(f"{SITE}/{n}", page) for n, page in enumerate(pages))

    assert kinds(site(1), site(2)) == {"/1": "added"}


def test_equal_json_in_a_tables_rows_is_one_page():
    answer = {"content_type": "application/json", "text": '{"a": 1}'}
    content = rows(("/api", answer), ("/api?via=1", answer))
    assert [*changes(content, content, by_page=True)] == ["/api"]


def test_a_chinese_link_is_spelled_out_in_the_difference():
    crawls = recrawl(lambda _, k: f"<a href=/{('%E8%8C%B6', '%E9%85%92%FF')[k]}>More</a>", count=1)
    assert changes(*crawls)["/0"]["diff"] == ["- </茶> More", "+ </%E9%85%92%FF> More"]


def test_a_change_of_indentation_is_a_change_and_its_difference_shows_it():
    old, new = answers("text/plain", ["if wet:\n  cut()"], ["if wet:\ncut()"])
    assert [row["diff"] for row in changes(old, new).values()] == [["- ··cut()", "+ cut()"]]
