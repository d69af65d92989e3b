import pytest

from benchmarks.inputs.warcs import SITE, Fetch
from filters.rules.advice import Advice
from filters.traps import this_month
from similarity.analysis.results import analyze_sites
from similarity.analysis.sites import Options
from similarity.suggestions.advice import learn_advice
from tests.support.crawls import crawl_of, warc
from tests.support.texts import article


def page(path, text, links=()):
    menu = "".join(f'<a href="{link}">x</a>' for link in links)
    return Fetch(SITE + path, f"<title>T</title><nav>{menu}</nav><main><p>{text}</p></main>")


def learned(content):
    with crawl_of(content if isinstance(content, bytes) else warc(content)) as crawl:
        (report,) = analyze_sites(crawl, Options())
        return learn_advice(report, Advice())


def with_copies(form, original="/news/{}", count=6):
    paths = {each.format(n): n for each in (original, form) for n in range(count)}
    return [page("/", "Home", paths), *(page(path, article(n)) for path, n in paths.items())]


@pytest.mark.parametrize(
    ("form", "original"),
    [
        ("/print/news/{}", "/news/{}"),
        ("/print/{}", "/news/{}"),
        ("/news/{}/amp/", "/news/{}/"),
        ("/news/{}/print", "/news/{}/"),
        ("/news/{}/print.html", "/news/{}"),
        ("/news/{}.print.html", "/news/{}.html"),
        ("/news/{}/page/1/", "/news/{}/"),
        ("/news/{}?page=1", "/news/{}"),
    ],
)
def test_a_proved_form_holds_for_new_pages_of_its_folder(form, original):
    advice = learned(with_copies(form, original))
    assert advice.original_of(SITE + form.format(77)) == SITE + original.format(77)
    assert advice.original_of(SITE + original.format(77)) is None
    assert "news" not in form or not advice.original_of(SITE + form.replace("news", "shop"))


@pytest.mark.parametrize(
    "form", ["/de/news/{}", "/latest/news/{}", "/news/{}?page=2", "/news/{}?lang=de"]
)
def test_what_is_only_equal_today_is_no_form(form):
    assert not learned(with_copies(form)).copies


def test_a_form_needs_five_pages_and_no_counter_example():
    form = "/print/news/{}"
    assert not learned(with_copies(form, count=4)).copies
    odd = [page("/news/x", article("x")), page("/print/news/x", article("y"))]
    assert not learned(with_copies(form) + odd).copies
    alone = [page(form.format(n), article(n)) for n in range(10, 16)]
    assert not learned(with_copies(form) + alone).copies


def test_a_form_is_left_out_if_only_a_copy_links_to_a_page():
    crawl = with_copies("/print/news/{}")
    crawl[-1] = page("/print/news/5", article(5), ["/hidden"])
    crawl.append(page("/hidden", article("hidden")))
    assert not learned(crawl).copies
    assert learned([crawl[0], page("/map", "Map", ["/hidden"]), *crawl[1:]]).copies


def month(ahead):
    year, number = divmod(this_month() + ahead, 12)
    return f"/events?month={year}-{number + 1:02}"


@pytest.mark.parametrize(("linked_from", "last_open"), [(0, 3), (9, 9)])
def test_a_trap_is_open_as_far_as_the_only_link_to_a_page(linked_from, last_open):
    crawl = [page("/", "Home", [month(0)])]
    for n in range(30):
        crawl.append(page(month(n), "Nothing is on.", [month(n + 1), *["/a"] * (n == linked_from)]))
    advice = learned([*crawl, page("/a", article("a"))])
    assert [n for n in range(30) if not advice.trap_of(SITE + month(n))] == [*range(last_open + 1)]


def test_urls_alone_prove_no_trap():
    assert not learned("".join(f"{SITE}{month(n)}\n" for n in range(60)).encode()).traps
