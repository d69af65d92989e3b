"""Which copies get a 301, and what the audit says of the others."""

import json

import pytest

from benchmarks.inputs.warcs import SITE, Fetch
from filters.rules import Rules
from similarity.analysis.results import Decisions
from similarity.analysis.sites import Options
from similarity.audit import cures
from similarity.audit.faults import faults_of
from similarity.audit.redirects import redirects_of
from similarity.audit.survey import survey_of
from tests.support.crawls import crawl_of, warc
from tests.support.texts import article

HTTP, WWW = SITE.replace("https:", "http:"), SITE.replace("//", "//www.")
TOKEN = "9f3c1b7e5a2d4c6f8e0a1b3d5c7e9f21"


def whole(url):
    return SITE + url if url.startswith("/") else url


def page(url, canonical="", number=0, head="", **options):
    head += f'<link rel=canonical href="{whole(canonical)}">' * bool(canonical)
    body = f"<title>Page {number}</title>{head}<h1>Page {number}</h1><p>{article(number, 80)}"
    return Fetch(whole(url), body, **options)


def moved(url, to, status=301):
    return Fetch(whole(url), "", status, {"Location": whole(to)})


def outcome(crawl, rules=None, prefer="first"):
    """Return the map and the audit's titles. Of equal URLs, the first is kept."""
    with crawl_of(crawl if isinstance(crawl, bytes) else warc(crawl), rules) as read:
        options = Options(rules or Rules(), "pages", prefer)
        survey = survey_of(read, options, lambda _: True, Decisions())
    lines = {r.source.removeprefix(SITE): r.target.removeprefix(SITE) for r in redirects_of(survey)}
    return lines, {fault.title for fault in faults_of(survey) if fault.is_waste}


@pytest.mark.parametrize(
    ("copy", "kept", "cure"),
    [
        (f"{HTTP}/about", "/about", cures.ORIGIN),
        (f"{WWW}/about?lang=de", "/about?lang=de", cures.ORIGIN),
        (f"{HTTP}/login", "/login", cures.ORIGIN),
        ("/index.php", "/", cures.PATH),
        ("/de/shop/", "/de/shop", cures.PATH),
        ("/About.html", "/about", cures.PATH),
        ("/company/about-us", "/about", cures.PATH),
        ("/home", "/", cures.PATH),
    ],
)
def test_another_name_of_a_page_is_redirected(copy, kept, cure):
    assert outcome([page(kept), page(copy)]) == ({copy: kept}, {cure.title})


@pytest.mark.parametrize(
    ("copy", "kept", "cure"),
    [
        ("/about", f"{HTTP}/about", cures.MISDIRECTED),
        ("/about", "/about?utm_source=news", cures.TRACKING),
        ("/about", f"/about;jsessionid={TOKEN}", cures.TRACKING),
        (f"{HTTP}/about?PHPSESSID={TOKEN}", f"/about?PHPSESSID={TOKEN}", cures.TRACKING),
        ("/about?utm_campaign=spring", "/about", cures.TRACKING),
        (f"/about?key={TOKEN}", "/about", cures.TRACKING),
        ("/signin?next=/cart", "/signin", cures.SIGN_IN),
        ("/about?print=1", "/about", cures.PRINT),
        ("/about/print", "/about", cures.PRINT),
        *(
            (f"/about?{query}", "/about", cures.PARAMETER)
            for query in ("ref=a", "page=1", "sort=name", "replytocom=5", "lang=en", "action=send")
        ),
        ("/index.php?lang=en", "/", cures.PARAMETER),
        ("/about", "/about?from=menu", cures.PARAMETER),
        ("/docs/latest/start", "/docs/3.1/start", cures.VARIANT),
        ("/en-gb/about", "/about", cures.VARIANT),
        ("/about/amp/", "/about/", cures.VARIANT),
        ("/news/page/1/", "/news/", cures.VARIANT),
        ("/", "/spring-sale", cures.VARIANT),
    ],
)
def test_a_url_that_has_a_use_is_left_to_another_cure(copy, kept, cure):
    assert outcome([page(kept), page(copy)]) == ({}, {cure.title})
    assert "301" not in cure.advice


def test_copies_of_a_file_are_not_redirected():
    urls = "/app.js", "/app.js?v=2", f"{WWW}/app.js"
    crawl = [Fetch(whole(url), "run()", 200, {"Content-Type": "text/javascript"}) for url in urls]
    assert outcome(crawl) == ({}, {cures.FILE.title})


def test_an_id_is_redirected_to_the_path_that_it_declares():
    crawl = [page(url, f"/post-{n}/", n) for n in (1, 2) for url in (f"/post-{n}/", f"/?p={n}")]
    assert outcome(crawl)[0] == {"/?p=1": "/post-1/", "/?p=2": "/post-2/"}


@pytest.mark.parametrize(
    "target", [page("/about", "/about/"), page("/about", head="<meta name=robots content=noindex>")]
)
def test_no_line_leads_to_a_page_that_search_engines_are_told_to_drop(target):
    assert outcome([target, page("/about/")]) == ({}, {cures.MISDIRECTED.title})


def test_a_line_needs_both_responses():
    urls = [f"{start}/{n}{end}" for n in "ab" for start in (HTTP, SITE) for end in ("", "?gclid=1")]
    assert outcome("\n".join(urls).encode())[0] == {}
    for status in (203, 206, 404, 500):
        assert outcome([moved("/old", "/new"), page("/new", status=status)])[0] == {}
    assert outcome([moved("/old", "/new")])[0] == {}


@pytest.mark.parametrize("status", [302, 303, 307])
def test_a_temporary_step_never_becomes_permanent(status):
    crawl = [moved("/old", "/offer"), moved("/offer", "/spring", status), page("/spring")]
    assert outcome(crawl) == ({}, {cures.TEMPORARY.title})


def test_a_refresh_at_a_moving_alias_is_temporary():
    stub = Fetch(whole("/latest/"), '<meta http-equiv=refresh content="0; url=/2.4/">')
    assert outcome([stub, page("/2.4/")]) == ({}, {cures.TEMPORARY.title})


def test_a_301_that_only_adds_a_language_may_be_a_choice_for_one_visitor():
    crawl = [page("/de/about"), moved("/about", "/de/about"), moved("/firma", "/de/about")]
    assert outcome(crawl)[0] == {"/firma": "/de/about"}


def test_permanent_steps_become_one():
    crawl = [page("/new"), page("/new/"), moved("/old", "/new/", 308), moved("/older", "/old")]
    assert outcome(crawl)[0] == dict.fromkeys(("/new/", "/old", "/older"), "/new")


def test_a_redirect_keeps_the_query_that_the_site_gave_it():
    crawl = [page("/guide"), page("/guide?tab=2"), moved("/old", "/guide?tab=2")]
    assert outcome(crawl)[0] == {"/old": "/guide?tab=2"}


@pytest.mark.parametrize("to", [f"{HTTP}/new", "/new?utm_source=old", f"/new?PHPSESSID={TOKEN}"])
def test_a_harmful_redirect_of_the_site_is_not_copied(to):
    assert outcome([moved("/old", to), page(to)])[0] == {}


def test_a_target_has_no_fragment_of_the_link_that_led_to_it():
    assert outcome([page("/about#team"), page("/about/#top")])[0] == {"/about/": "/about"}


def test_katana_may_have_followed_a_redirect_so_no_line_can_reverse_one():
    records = (
        {
            "request": {"method": "GET", "endpoint": whole(url)},
            "response": {"status_code": 200, "body": f"<html>{page(url).body}"},
        }
        for url in ("/shop", "/shop/")
    )
    assert outcome("\n".join(map(json.dumps, records)).encode()) == ({}, {cures.UNPROVED.title})


@pytest.mark.parametrize("prefer", ["best", "first", "shortest"])
@pytest.mark.parametrize("switches", [[], ["trailing-slash"], ["trailing-slash", "www"]])
def test_no_rule_or_preference_reverses_a_redirect_of_the_site(switches, prefer):
    crawl = [moved("/shop", "/shop/"), page("/shop/"), page("/shop/index.html")]
    crawl += [moved("/store", "/shop"), page(f"{WWW}/shop/")]
    lines, _ = outcome(crawl, Rules.of(switches=switches), prefer)
    assert (lines["/store"], lines["/shop/index.html"]) == ("/shop/", "/shop/")
    assert {*lines.values()} == {"/shop/"}
