"""What changes around the main content makes no other page, and what is in it always does."""

import pytest

from benchmarks.inputs.warcs import SITE
from similarity.pages import evidence
from tests.support.small_sites import (
    NAMES,
    NOINDEX,
    REPLY_FORM,
    SIGN_IN,
    TEMPLATES,
    SmallSite,
    article,
    canonical,
    paragraphs,
)

OAK, COPY = "/trees/oak", "/trees/oak?via=map"
each_template = pytest.mark.parametrize("template", TEMPLATES)


def trail(number, *_):
    names = (NAMES[(number + n) % len(NAMES)] for n in range(3))
    return f"<div class=t>Seen: {' '.join(f'<a href=/trees/{n}>{n}</a>' for n in names)}</div>"


CHANGING_PARTS = {
    "clock": lambda n, time, _: f"<div class=f>Stand: {time:%d.%m.%Y %H:%M:%S} Uhr</div>",
    "timing": lambda n, *_: f"<div class=f>Built in 0.0{n * 7 % 90 + 10} s</div>",
    "cache-buster": lambda n, time, _: f"<div><img src='/p.gif?{1767607200 + n * 67}'></div>",
    "counter": lambda n, *_: f"<div class=f>访问量 {1000 + 37 * n} 次</div>",
    "trail": trail,
    "sign-in link": lambda n, _, path: f"<div class=f><a href='/in?back={path}'>Log in</a></div>",
}


@each_template
@pytest.mark.parametrize("part", CHANGING_PARTS)
def test_a_part_that_changes_with_each_fetch_is_not_content(template, part):
    site = SmallSite(template, below=CHANGING_PARTS[part])
    site.add(COPY, article("oak"), "Oak").add(OAK, article("oak"), "Oak")
    assert site.gone() == {COPY: OAK}


@each_template
@pytest.mark.parametrize(
    "line",
    [
        "<p>Leaves: {}</p>",
        '<img src="/leaf-{}.jpg">',
        '<p>Code <input value="A{}" readonly></p>',
        "<textarea>Dear {}</textarea>",
        "<noscript>Call {}</noscript>",
        '<input type=checkbox name=f value="{}" checked>',
        '<a href="/get?v={}">Download</a>',
        "<p>Opens at 10:0{}</p>",
        "<pre>if x:\n{}    y()</pre>",
    ],
)
def test_one_difference_in_the_main_content_makes_another_page(template, line):
    site = SmallSite(template, trail, CHANGING_PARTS["clock"])
    for n in (1, 2):
        own = line.format(" " * n if "pre" in line else n)
        site.add(f"{OAK}?v={n}", article("oak") + own, "Oak", canonical(OAK))
    assert site.gone() == {}


@pytest.mark.parametrize(
    ("template", "box"),
    [
        *((name, "<div class=b>Colour: {colour}</div>") for name in TEMPLATES),
        *((name, "<aside>€{number}0</aside>") for name in TEMPLATES),
        ("plain", "<div><img src=/{number}.jpg></div>"),
        ("plain", "<div class=b>Holds {number} litres</div>"),
    ],
)
def test_a_box_that_every_product_has_beside_its_text_still_counts(template, box):
    def below(number, _, path):
        return box.format(colour=path.partition("=")[2], number=1 + number % 2)

    site = SmallSite(template, below=below, names=[])
    for name in NAMES:
        for colour in ("red", "blue"):
            site.add(f"/{name}?c={colour}", article(name), name)
    assert site.gone() == {}


@each_template
def test_the_later_pages_of_lists_with_an_introduction_all_stay(template):
    site = SmallSite(template, names=[])
    for name in NAMES:
        for page in (1, 2, 3):
            items = "".join(f"<li><a href=/i/{name}{page}{n}>No. {page}{n}</a>" for n in range(4))
            site.add(f"/{name}?page={page}", f"{article(name)}<ul>{items}</ul>", name)
    assert site.gone() == {}


def test_lists_stay_where_the_entries_stand_beside_the_introduction():
    def entries(number, *_):
        return f"<ul class=e>{''.join(f'<li><a href=/i/{number}{n}>{n}</a>' for n in 'abc')}</ul>"

    site = SmallSite("plain", below=entries, names=[])
    for name in NAMES:
        for ending in ("", "?page=2", "?brand=x"):
            site.add(f"/{name}{ending}", article(name), name)
    assert site.gone() == {}


def test_links_are_resolved_against_the_base():
    own = article("oak") + '<a href="notes">Notes</a>'
    site = SmallSite().add("/a/oak", own, "Oak", '<base href="/a/">')
    site.add("/b/c/oak", own, "Oak", '<base href="/a/">').add("/d/oak", own, "Oak")
    assert site.gone() == {"/b/c/oak": "/a/oak"}


@each_template
def test_links_that_carry_the_pages_own_parameters_along_do_not_count(template):
    def listing(carried, selected):
        order = f"<select><option {selected}>Newest<option>Oldest</select>"
        items = "".join(f'<li><a href="/trees/{name}">{name}</a>' for name in NAMES)
        return f'<h1>All</h1>{order}<ul>{items}</ul><a href="?{carried}page=2">Next</a>'

    site = SmallSite(template).add("/all", listing("", ""), "All")
    site.add("/all?order=new", listing("order=new&amp;", "selected"), "All")
    assert site.gone() == {"/all?order=new": "/all"}


def test_a_session_that_every_link_carries_does_not_count():
    site = SmallSite()
    for token in ("9f8e7d6c5b4a39281706", "1a2b3c4d5e6f70819203"):
        menu = "".join(f'<a href="/{word}?k={token}">{word}</a>' for word in ("a", "b", "c"))
        main = f'{article("oak")}<a href="/trees/fir?k={token}">Fir</a>'
        site.add_whole(f"{OAK}?k={token}", f"<header>{menu}</header><main>{main}</main>", "Oak")
    assert len(site.gone()) == 1


@each_template
def test_recently_viewed_pages_do_not_count_in_the_main_region(template):
    def product(name, *seen):
        cards = (f"<li><h3><a href=/shop/{n}>{n.title()}</a></h3><p>${len(n)}</p>" for n in seen)
        return f"{article(name)}<p>${len(name)}</p><h2>Seen</h2><ul>{''.join(cards)}</ul>"

    site = SmallSite(template, names=[])
    for number, name in enumerate(NAMES):
        site.add(f"/shop/{name}", product(name, NAMES[number - 1]), name)
    site.add("/shop/fir?via=map", product("fir", "alder", "birch"), "fir")
    assert site.gone() == {"/shop/fir?via=map": "/shop/fir"}


def test_a_count_of_views_that_each_fetch_raises_does_not_count():
    site = SmallSite(names=[])
    for name in NAMES:
        for n, ending in enumerate(["", "?post=17", "?post=29"]):
            site.add(f"/{name}{ending}", f"{article(name)}<p>Views: {100 + n}</p>", name)
    assert set(site.gone().values()) == {f"/{name}" for name in NAMES}
    assert len(site.gone()) == 2 * len(NAMES)


@pytest.mark.parametrize("age", ["{} minutes ago", "vor {} Minuten", "{}分钟前"])
@pytest.mark.parametrize(("later", "expected"), [(11, {COPY: OAK}), (40, {})])
def test_an_age_may_grow_by_the_time_between_the_fetches(age, later, expected):
    site = SmallSite().add(OAK, f"{article('oak')}<p>{age.format(10)}</p>", "Oak")
    assert site.add(COPY, f"{article('oak')}<p>{age.format(later)}</p>", "Oak").gone() == expected


@pytest.mark.parametrize(
    "own",
    [
        "<p>You are now signed out.</p>{article}<h3>Leave a comment</h3>{form}",
        "{article}<div role=alert>Thank you.</div><h3>Leave a comment</h3>{form}",
        "{article}<h3>Reply to <a href=#c1>Ana</a></h3>{form}",
    ],
)
@pytest.mark.parametrize(("head", "expected"), [(canonical(OAK), {COPY: OAK}), ("", {})])
def test_a_notice_or_a_forms_heading_needs_a_canonical_link(own, head, expected):
    site = SmallSite().add(OAK, f"{article('oak')}<h3>Leave a comment</h3>{REPLY_FORM}", "Oak")
    site.add(COPY, own.format(article=article("oak"), form=REPLY_FORM), "Oak", head)
    assert site.gone() == expected
    assert expected or site.verdicts()[COPY].reason == evidence.PROBABLE_COPY


def test_a_line_that_names_the_variant_is_no_notice():
    site = SmallSite().add(OAK, article("oak"), "Oak")
    site.add(f"{OAK}?size=tall", f"<p>Tall ones</p>{article('oak')}", "Oak", canonical(OAK))
    assert site.gone() == {}


@each_template
@pytest.mark.parametrize(("text", "expected"), [(article("fir"), 1), (article("fir")[:-200], 0)])
def test_another_layout_with_another_title_is_a_copy_if_it_has_all_the_text(
    template, text, expected
):
    site = SmallSite(template, trail).add_whole("/export?id=fir", f"<div>{text}</div>", "fir.txt")
    assert site.gone() == dict([("/export?id=fir", "/trees/fir")] * expected)


def test_a_print_view_without_the_price_merges_no_variants():
    site = SmallSite()
    for price in (10, 20):
        site.add(f"{OAK}?v={price}", f"{article('oak')}<p>${price}</p>", "Oak")
    assert site.add_whole(f"{OAK}?print=1", f"<div>{article('oak')}</div>", "Oak").gone() == {}


def opened_from_each_page(main):
    site = SmallSite(names=[])
    for name in NAMES:
        site.add(f"/w?id={name}", article(name), name)
    for name in NAMES:
        site.add(f"/w?id={name}&do=login", main(name), f"{name}: more", NOINDEX)
    return site


def test_a_form_that_names_the_page_it_was_opened_from_is_one_page():
    site = opened_from_each_page(lambda name: f"{SIGN_IN}<a href='/w?id={name}'>To {name}</a>")
    assert len(site.gone()) == len(NAMES) - 1
    assert set(site.gone().values()) == {"/w?id=fir&do=login"}


def test_lists_that_name_their_page_stay_if_some_have_other_entries():
    def links_here(name):
        return f"<h1>Links to {name}</h1>{'<a href=/w?id=fir>One</a>' * (name == 'alder')}"

    assert opened_from_each_page(links_here).gone() == {}


def test_a_sign_in_form_is_one_page_whatever_its_return_address():
    site = SmallSite()
    for path in ("/a", "/b/c"):
        site.add(f"/login?next={path}", f"{SIGN_IN}<a href='/join?next={path}'>Join</a>", "In")
    assert site.gone() == {"/login?next=/b/c": "/login?next=/a"}


def test_one_product_under_six_categories_is_one_page_whatever_its_breadcrumbs_say():
    site = SmallSite()
    for name in NAMES:
        crumbs = f'<ol class="breadcrumb"><li><a href="/{name}">{name}</a></ol>'
        site.add(f"/{name}/oak", f"{crumbs}<h1>Oak</h1>{paragraphs('oak', 1)}", "Oak")
    assert set(site.gone().values()) == {"/fir/oak"}
    assert len(site.gone()) == len(NAMES) - 1


def test_links_to_posts_that_redirect_for_the_moment_are_their_topics():
    site = SmallSite()
    for n in range(18):
        to = {"Location": f"{SITE}/trees/{NAMES[n % 6]}#c{n}"}
        site.add_whole(f"/post/{n}/find", "", status=302, headers=to)
    assert len(site.gone()) == 18
