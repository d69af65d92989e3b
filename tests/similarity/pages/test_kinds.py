import pytest

from benchmarks.inputs.warcs import SITE, Fetch
from similarity.pages import evidence
from tests.support.crawls import advice_on, rows
from tests.support.small_sites import (
    NAMES,
    NOINDEX,
    REPLY_FORM,
    SIGN_IN,
    TEMPLATES,
    SmallSite,
    article,
    paragraphs,
)

LINKS = "<ul>" + "".join(f'<li><a href="/trees/{n}">All about {n}</a>' for n in NAMES) + "</ul>"
# In no language of which the product knows a word.
UNKNOWN_WORDS = "<h1>Samahani</h1><p>Ukurasa unaoutafuta haupatikani kwa sasa, jaribu tena.</p>"


def excerpts(*names):
    return "".join(
        f'<article><h2><a href="/trees/{name}">{name}</a></h2>{paragraphs(name, 2)}</article>'
        for name in names
    )


@pytest.mark.parametrize("template", TEMPLATES)
@pytest.mark.parametrize(
    ("path", "main", "kind"),
    [
        ("/about", article("about"), "content"),
        ("/note", "<h1>Shut</h1><p>We are shut today.</p>", "content"),
        ("/photo", f'<h1>Bark</h1><img src="/bark.jpg">{REPLY_FORM}', "content"),
        ("/seeds", f"<h1>Seeds</h1><p>$4.00</p>{LINKS}", "content"),
        ("/", paragraphs("home", 1) + LINKS * 3, "content"),
        ("/best", article("best") + LINKS, "content"),
        (
            "/old.aspx",
            f"<form>{article('old')}{paragraphs(1, 1) * 2}<input><input></form>",
            "content",
        ),
        ("/trees/index-of-names", f"<h1>Names</h1>{LINKS}", "content"),
        ("/trees/stub", f"<h1>Stub</h1><p>Soon.</p>{REPLY_FORM}", "content"),
        ("/all/a/z", f"<h1>All</h1>{LINKS}", "list"),
        ("/2026/01/", f"<h1>January</h1>{excerpts('fir')}", "list"),
        ("/tag/x/2", f"<h1>Tagged</h1>{excerpts(*NAMES)}", "list"),
        ("/my/login", SIGN_IN, "form"),
        ("/to/us/now", f"<h1>Write to us</h1>{REPLY_FORM}", "form"),
        ("/members/only/7", SIGN_IN, "wall"),
        ("/a/b/c", "<h1>请稍后再试</h1><p>访问过于频繁。</p>", "wall"),
        ("/a/b/c", "<h1>Seite nicht gefunden</h1><p>Das tut uns leid.</p>", "missing"),
        ("/errors/page-not-found", "<h1>Page not found</h1><p>What it means.</p>", "content"),
        ("/t?id=5", "<h1>File not found</h1><p>Why? Asked on 3 May.</p>", "content"),
    ],
)
def test_a_page_has_the_kind_of_its_main_content(template, path, main, kind):
    assert SmallSite(template).add(path, main, "A page").kinds() == {path: kind}


def test_other_views_of_a_page():
    site = SmallSite().add("/trees/fir?rev=3", article("fir") + paragraphs(1), "Fir")
    site.add("/draft", article("draft"), "Draft", NOINDEX)
    site.add("/trees/fir/reply/", article("fir") + REPLY_FORM, "Fir")
    site.add("/trees/fir?size=tall", article("fir") + "<p>Tall</p>", "Fir")
    assert list(site.kinds().values()) == ["view", "view", "form", "content"]


def test_a_site_that_is_noindex_as_a_whole_still_has_content():
    site = SmallSite(names=[])
    for name in NAMES:
        site.add(f"/{name}", article(name), name, NOINDEX)
    assert set(site.kinds().values()) == {"content"}


@pytest.mark.parametrize(
    ("media", "status", "kind"),
    [
        ("application/pdf", 200, "content"),
        ("application/rss+xml", 200, "resource"),
        ("image/png", 200, "resource"),
        ("text/html", 410, "missing"),
        ("text/html", 429, "wall"),
        ("text/html", 500, ""),
    ],
)
def test_the_type_and_the_status_tell_the_rest(media, status, kind):
    site = SmallSite().add_fetch(Fetch(f"{SITE}/x", "x", status, {"Content-Type": media}))
    assert site.kinds() == {"/x": kind}


@pytest.mark.parametrize("main", [SIGN_IN, UNKNOWN_WORDS])
def test_one_answer_at_eleven_ids_merges_no_items(main):
    site = SmallSite()
    for number in range(11):
        site.add(f"/item?id={number}", main, "Item")
    assert (site.gone("content"), set(site.kinds().values())) == ({}, {"wall"})


def test_two_ids_with_one_short_answer_stay_where_the_id_chooses_the_page():
    site = SmallSite().add("/item?id=1", article("one"), "One")
    assert site.add("/item?id=2", UNKNOWN_WORDS).add("/item?id=3", UNKNOWN_WORDS).gone() == {}


def test_a_check_without_the_sites_template_is_a_wall_at_two_paths():
    site = SmallSite().add_whole("/one", UNKNOWN_WORDS).add_whole("/two", UNKNOWN_WORDS)
    assert site.kinds() == {"/one": "wall", "/two": "wall"}


def test_a_page_that_says_what_the_sites_404_says_is_missing_in_any_language():
    site = SmallSite().add("/nothing", UNKNOWN_WORDS, status=404).add("/item?id=9", UNKNOWN_WORDS)
    assert site.gone() == {"/nothing": None, "/item?id=9": None}
    assert site.verdicts()["/item?id=9"].reason == evidence.SOFT_GONE


def test_for_content_the_other_kinds_are_excluded_and_what_is_unknown_stays():
    site = SmallSite().add("/all/a/z", LINKS).add("/all/a/z?x=1", LINKS).add("/a/login", SIGN_IN)
    site.add("/trees/fir?x=1", article("fir"), "Fir").add("/busy", "", status=503)
    site.add_whole("/old", "", status=301, headers={"Location": "/all/a/z"})
    verdicts = site.verdicts("content")
    assert {p: (v.stand_in, v.reason) for p, v in verdicts.items() if v.stand_in != p} == {
        "/all/a/z": (None, "list"),
        "/all/a/z?x=1": (None, "list"),
        "/old": (None, "list"),
        "/a/login": (None, "form"),
        "/trees/fir?x=1": ("/trees/fir", evidence.CONTENT),
    }


def test_for_content_a_table_loses_only_what_its_columns_tell():
    crawl = rows(("/a", {}), ("/b", {"robots": "noindex"}), ("/c", {"type": "text/css"}))
    found = advice_on(crawl, purpose="content")
    assert found == {"/a": ("/a", ""), "/b": (None, "view"), "/c": (None, "resource")}


def test_an_error_in_the_text_is_missing_where_two_urls_got_it_with_their_own_names():
    site = SmallSite()
    for name in ("pear", "plum"):
        site.add(f"/x/{name}", f"<h1>Hoppla</h1><p>Wir haben {name} leider nicht gefunden.</p>")
    assert site.gone() == {"/x/pear": None, "/x/plum": None}


@pytest.mark.parametrize(("heading", "paths"), [("Masharti", "abc"), ("Cookies and you", "ab")])
def test_a_long_wall_merges_no_pages(heading, paths):
    site = SmallSite()
    for path in paths:
        site.add(f"/{path}", f"<h1>{heading}</h1>{paragraphs('terms', 9)}", heading)
    assert (site.gone("content"), set(site.kinds().values())) == ({}, {"wall"})


@pytest.mark.parametrize(
    ("form", "main"),
    [
        ("/item/{}/details", UNKNOWN_WORDS),
        ("/item?id={}", UNKNOWN_WORDS + '<a href="/item?id={}">Tena</a>'),
        ("/item?id={}", "<h1>Item</h1><p>Haipatikani kwa sasa, jaribu tena baadaye.</p>"),
        ("/item?id={}", paragraphs("join us", 9) + SIGN_IN),
        ("/item?id={}", "<h1>Cookies</h1>" + paragraphs("terms", 9)),
    ],
)
def test_a_wall_merges_no_items_however_it_fits_their_urls(form, main):
    site = SmallSite()
    for number in range(4):
        site.add(form.format(number), main.format(number), "Item")
    assert site.gone("content") == {}


def test_a_long_answer_at_several_ids_is_a_wall_where_the_id_chooses_the_page():
    site = SmallSite().add("/item?id=9", article("nine"), "Nine")
    for number in range(3):
        site.add(f"/item?id={number}", paragraphs("terms", 9), "Masharti")
    assert site.gone() == {}


def test_a_picture_is_not_missing_because_the_404_is_a_picture_too():
    site = SmallSite().add("/x", '<img src="/404.png">', status=404)
    assert site.add("/p?id=1", '<img src="/1.png">').gone() == {"/x": None}


def test_a_sign_in_forms_hidden_errors_are_no_text_of_its_own():
    site = SmallSite().add("/login", f'{SIGN_IN}<div class="hidden">{paragraphs(1)}</div>', "In")
    assert site.kinds() == {"/login": "form"}
