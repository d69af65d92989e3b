import pytest

from benchmarks.inputs.warcs import SITE, Fetch
from filters.rules import Rules
from similarity.pages import evidence
from tests.support.crawls import PROSE, advice_on, fetch, gone, site, warc

SITES_OWN = {f.url.removeprefix(SITE): f.page.removeprefix(SITE) for f in site() if f.url != f.page}


def gone_beside_the_site(*fetches):
    found = gone(warc([*site(), *fetches]))
    assert found.items() >= SITES_OWN.items()
    return {path: to for path, to in found.items() if path not in SITES_OWN}


def test_every_copy_goes_to_its_best_url_whatever_the_frame_says():
    assert len(SITES_OWN) > 50
    assert gone_beside_the_site() == {}


@pytest.mark.parametrize(
    "ending",
    [
        "<p>Colour: {}</p>",
        "<p>Price 2{}.00</p>",
        '<img src="/mug-{}.jpg">',
        '<img src="/blank.gif" data-src="/mug.jpg?n={}">',
        '<div style="background: url(/mug-{}.jpg)"></div>',
        '<ul><li><a href="/item/{}">Read on</a></li></ul>',
        '<select><option value="{}" selected>a</option></select>',
        '<iframe src="/video/{}"></iframe>',
        "<aside>Only {} left</aside>",
    ],
)
def test_one_changed_word_number_image_or_link_makes_another_page(ending):
    pages = [fetch(f"/mug?v={n}", PROSE + ending.format(n)) for n in (1, 2)]
    copy = fetch("/mug?v=1&x=y", PROSE + ending.format(1))
    assert gone_beside_the_site(*pages, copy) == {"/mug?v=1&x=y": "/mug?v=1"}


def test_a_relative_image_in_another_folder_is_another_image():
    own = f'{PROSE}<img src="photo.jpg">'
    assert gone_beside_the_site(fetch("/red/", own), fetch("/blue/", own)) == {}


def test_a_session_in_each_link_is_not_content():
    token = "9f8e7d6c5b4a39281706"
    own = PROSE + '<a href="/next{}">Next</a>'
    pages = fetch(f"/a?s={token}", own.format(f"?s={token}")), fetch("/a?x=1&y=2", own.format(""))
    assert gone_beside_the_site(*pages) == {f"/a?s={token}": "/a?x=1&y=2"}


@pytest.mark.parametrize("own", ["", "<p>Loading</p>", f'<div id="root"></div>{PROSE}'])
def test_pages_that_scripts_draw_all_stay_though_their_bodies_are_equal(own):
    shells = [fetch("/", own)._replace(url=f"{SITE}/app?id={n}") for n in (1, 2)]
    assert gone_beside_the_site(*shells) == {}
    assert advice_on(warc([*site(), *shells]))["/app?id=2"][1] == evidence.BLANK


def test_one_answer_at_many_unrelated_urls_is_no_evidence():
    assert gone_beside_the_site(*(fetch(f"/missing/{name}") for name in "abcdef")) == {}


def test_a_list_that_changes_between_fetches_is_still_the_pages_content():
    def listing(path):
        entries = "".join(f"<li>Story about {path} told at length, {word}</li>" for word in "abc")
        return Fetch(SITE + path, f"<title>News</title><h1>News of the day</h1><ul>{entries}</ul>")

    paths = [f"/news?n={name}{more}" for name in "abcde" for more in ("", "&utm_source=x")]
    assert gone(warc(map(listing, paths))) == {}


def test_a_price_beside_a_counter_still_counts():
    def product(number, price, ending=""):
        own = f"<h1>Item {'x' * number}</h1><p>Price {price}, seen {price + len(ending)} times</p>"
        return Fetch(f"{SITE}/{number}?size={price}{ending}", f"<title>{number}</title>{own}")

    pages = [
        product(n, price, end)
        for n in range(1, 6)
        for price in (10, 20)
        for end in ("", "&gclid=1")
    ]
    expected = {f"/{n}?size={p}&gclid=1": f"/{n}?size={p}" for n in range(1, 6) for p in (10, 20)}
    found = advice_on(warc(pages))
    assert {path: to for path, (to, why) in found.items() if why == evidence.CONTENT} == expected
    assert gone(warc(pages)) == expected


def test_two_colours_on_every_product_are_not_two_frames():
    pages = [
        Fetch(f"{SITE}/{n}?c={colour}", f"<title>{n}</title><p>Item {'x' * n}</p><p>{colour}</p>")
        for n in range(1, 9)
        for colour in ["red"] * 3 + ["blue"] * (n > 5)
    ]
    assert gone(warc(pages)) == {}


@pytest.mark.parametrize(
    "partly",
    [
        fetch("/b")._replace(status=206),
        fetch("/b")._replace(headers={"Content-Length": "99999"}),
        fetch("/b").as_warc("WARC-Truncated: length\r\n"),
    ],
)
def test_a_partial_body_is_no_evidence(partly):
    assert advice_on(warc([*site(), fetch("/a"), partly]))["/b"] == ("/b", evidence.PARTIAL)


@pytest.mark.parametrize("interim", ["100 Continue", "103 Early Hints\r\nLink: </a.css>"])
def test_an_interim_response_is_skipped(interim):
    late = fetch("/long-b").as_warc(before=f"HTTP/1.1 {interim}\r\n\r\n")
    assert gone_beside_the_site(fetch("/a"), late) == {"/long-b": "/a"}


def test_a_redirect_that_rules_make_one_with_its_target_leaves_the_page():
    back = Fetch(f"{SITE}/a?utm_source=x", "", 301, {"Location": "/a"})
    for crawl in ([fetch("/a"), back], [back, fetch("/a")]):
        (found,) = advice_on(warc(crawl), Rules.of("trackers")).values()
        assert found[1] == ""


@pytest.mark.parametrize("piece", ["<div>", "<a href=", "</p>", "<", "<!--", "url(", "&#1", "a1 "])
def test_hostile_markup_loses_no_page(piece):
    pages = [Fetch(f"{SITE}/{n}", f"<p>{n}</p>" + piece * 20_000) for n in "abc"]
    assert gone(warc(pages)) == {}
