"""Each file is read by Protego, which shares no code with what wrote it."""

import random
import re
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import pytest
from protego import Protego

from benchmarks.inputs.warcs import SITE
from filters.responses import Response
from filters.rules import Rules
from filters.traps import CALENDAR, FILTERS, PARAMETERS, SEGMENTS, Trap
from filters.urls.canonical import canonical_url
from similarity.analysis.results import Decisions
from similarity.analysis.sites import Options
from similarity.audit import robots
from similarity.audit.survey import Survey, survey_of
from similarity.pages.verdicts import Verdict
from similarity.pages.visits import Visit
from similarity.traps.find import Found
from tests.support.crawls import crawl_of
from tests.support.small_sites import NAMES, SmallSite, article

CASES = Path(__file__).parents[2] / "cli" / "cases"
PAGES = [f"/{name}" for name in ("ash", "box", "elm", "fir", "oak", "yew")]
MOVED, STYLE = Response(301, redirect="/ash"), Response(200, "text/css")


@pytest.fixture(autouse=True)
def mapped(monkeypatch):
    """The paths that the redirect map holds."""
    paths = []
    monkeypatch.setattr(
        robots, "redirects_of", lambda _: [SimpleNamespace(source=SITE + p) for p in paths]
    )
    return paths


def absolute(path):
    return path if "://" in path else SITE + path


def written(copies=(), kept=(), responses=None, trap=None, excluded=(), **more):
    """`copies` gives each copy's original. The members of `trap` are `excluded`."""
    copies = dict(copies)
    paths = [*dict.fromkeys([*kept, *copies.values(), *copies, *excluded])]
    at = {path: position for position, path in enumerate(paths)}
    visits = [
        Visit(absolute(p), canonical_url(absolute(p)), (responses or {}).get(p)) for p in paths
    ]
    verdicts = [Verdict(at[copies.get(p, p)], "", at[copies.get(p, p)], "") for p in paths]
    dropped = {at[p]: at[to] for p, to in copies.items()} | {at[p]: None for p in excluded}
    traps = [Found(trap, "", [at[p] for p in excluded])] if trap else []
    survey = Survey(visits, verdicts, Rules(), range(len(paths)), dropped, traps, **more)
    return "".join(robots.robots_lines(survey))


def blocked(text, paths):
    parser = Protego.parse(text)
    return [path for path in paths if not parser.can_fetch(absolute(path), "bot")]


def with_ending(*endings, pages=PAGES):
    return {page + ending: page for page in pages for ending in endings}


def of_crawl(content):
    with crawl_of(content) as crawl:
        survey = survey_of(crawl, Options(), lambda _: True, Decisions())
    return "".join(robots.robots_lines(survey))


def test_a_first_page_is_blocked_and_the_twelfth_is_not():
    text = of_crawl((CASES / "robots-value-prefix.warc").read_bytes())
    assert blocked(text, [f"/hats?page={n}" for n in (1, 2, 12, 99)]) == ["/hats?page=1"]


def test_redirects_of_the_crawl_stay_open():
    text = of_crawl((CASES / "robots-redirects.warc").read_bytes())
    assert blocked(text, ["/moved-Apples?ref=mail", "/moved-Bananas?ref=mail"]) == []


@pytest.mark.parametrize(
    ("endings", "longer"),
    [
        (["?sort=name"], ["?sort=name_desc", "?sort=price", "?resort=name"]),
        (["?ref=a", "?ref=b", "?ref=c"], ["?referee=a", "?href=a"]),
        (["?page=1", "?page=98", "?page=99"], ["?page=2", "?page=980"]),
        (["?print"], ["?printer=1", "?print=no"]),
        (["/print"], ["/printers", "/print/a"]),
        ([";sid=1"], [";side=1"]),
    ],
)
def test_no_longer_name_or_value_is_blocked(endings, longer):
    copies = with_ending(*endings)
    assert blocked(written(copies), [*copies, *with_ending(*longer)]) == [*copies]


def test_a_whole_parameter_takes_one_rule():
    text = written(with_ending("?ref=a", "?ref=b", "?ref=c"))
    assert text.endswith("User-agent: *\n# Blocks 18 of them.\nDisallow: /*?ref=\n")


def test_a_mirror_folder_is_blocked():
    text = written({f"/print{page}": page for page in PAGES})
    assert blocked(text, ["/print/new", "/printers"]) == ["/print/new"]


@pytest.mark.parametrize(("ending", "response"), [("", STYLE), (".js", None)])
def test_copies_of_resources_stay_open(ending, response):
    copies = with_ending("?x=7", pages=[f"/a{page}{ending}" for page in PAGES])
    text = written(copies | with_ending("?x=7"), responses=dict.fromkeys(copies, response))
    assert blocked(text, copies) == []


def test_a_versioned_resource_that_the_crawl_missed_stays_open():
    text = written(with_ending("?ver=5", "?ver=6", "?ver=7"))
    assert blocked(text, ["/theme?ver=7", "/ash?ver=7"]) == ["/ash?ver=7"]


def test_redirects_and_a_page_with_no_other_url_get_exceptions(mapped):
    copies = with_ending("?ref=a", "?ref=b", "?ref=c")
    mapped.append("/box?ref=b")
    text = written(copies, ["/lone?ref=a"], {"/elm?ref=a": MOVED})
    assert {*copies} - {*blocked(text, copies)} == {"/box?ref=b", "/elm?ref=a"}
    assert blocked(text, ["/lone?ref=a"]) == []
    assert text.rindex("Allow: ") < text.index("Disallow: ")


def test_a_parameter_that_once_gave_another_page_is_not_blocked_as_a_whole():
    text = written(with_ending("?tab=a", "?tab=b", "?tab=c"), ["/ash?tab=d"])
    assert blocked(text, ["/box?tab=d", "/box?tab=a"]) == ["/box?tab=a"]


def test_one_page_under_many_ids_keeps_its_own_url():
    copies = {f"/wiki?id={n}&do=index": "/wiki?id=start&do=index" for n in range(12)}
    text = written(copies, [f"/wiki?id={n}" for n in range(12)])
    assert blocked(text, [*copies, "/wiki?id=start&do=index"]) == [*copies]


@pytest.mark.parametrize(
    ("trap", "members", "kept"),
    [
        (Trap(CALENDAR, "", 0, 0), [f"/cal/2091/{n}" for n in range(1, 9)], "/cal/20911"),
        (
            Trap(SEGMENTS, f"{SITE}/a/a/…", 0, 1),
            ["/a" * n + "/x" for n in range(2, 6)],
            "/a/about",
        ),
        (Trap(FILTERS, "", 0, 2), [f"/s?a={n}&b={n}&c={n}" for n in range(4)], "/s?a=9&b=9"),
        (Trap(PARAMETERS, "", 0, 1), ["/s?q=1" + "&a=1" * n for n in range(2, 6)], "/s?q=1&a=1"),
    ],
)
def test_an_excluded_trap_is_blocked(trap, members, kept):
    others = [kept, "/s?c=9"]
    assert blocked(written((), others, trap=trap, excluded=members), members + others) == members


def test_there_is_no_group_without_a_rule():
    text = written({"/a?x=1": "/a"})
    assert "User-agent" not in text
    assert "Safe to block: 0." in text


def test_one_hosts_rules_do_not_apply_to_another():
    other = [f"https://other.example{page}" for page in PAGES[:3]]
    text = written(with_ending("?a=1") | with_ending("?b=1", pages=other), ["/ash?b=1"])
    assert blocked(text, ["/ash?a=1", "/ash?b=1"]) == ["/ash?a=1"]
    assert "# Disallow: /*?b=1$\n" in text


def random_site(chance):
    paths = ["/", "/a", "/a/", "/a/b", "/ab", "/~u/c", "/%7Eu/c", "/茶/d", "/x*y", "/p$", "/a/b/c"]
    names = ["p", "pp", "ref", "gclid", "q%5B%5D", "色"]
    values = ["1", "12", "", "a*", "$", "%31", "x%26ref=1", "é", "a'b"]
    idle, copies, kept = chance.sample(names, 3), {}, set(paths)
    for _ in range(70):
        path, own = chance.choice(paths), chance.sample(names, chance.choice([1, 1, 2]))
        url = path + "?" + "&".join(f"{name}={chance.choice(values)}" for name in own)
        if ({*own} <= {*idle}) != (chance.random() < 0.03):
            copies[url] = path
        elif chance.random() < 0.3:
            kept.add(url)
    return {url: to for url, to in copies.items() if url not in kept}, sorted(kept)


def test_on_random_sites_nothing_needed_is_blocked_and_every_line_counts():
    seen = Counter()
    for seed in range(25):
        chance = random.Random(seed)
        copies, kept = random_site(chance)
        needed = {url: chance.choice([MOVED, STYLE]) for url in copies if chance.random() < 0.05}
        text = written(copies, kept, needed)
        assert blocked(text, [*kept, *needed]) == [], seed
        # Protego reads `%26` as `&`, and a final `$` as itself too, so it may block more copies.
        plain = [url for url in copies if "%26" not in url and "=$" not in url]
        stated = 0
        for line in text.splitlines():
            seen[line.partition(":")[0]] += 1
            if count := re.match(r"# Blocks (\d+)", line):
                stated += int(count[1])
            elif line.startswith("Disallow"):
                assert blocked(f"User-agent: *\n{line}", copies), seed
        assert len(blocked(text, plain)) <= stated <= len(blocked(text, copies)), seed
        assert f"Safe to block: {stated}." in text
    assert min(seen["Allow"], seen["Disallow"]) > 0


@pytest.mark.parametrize("markup", ['<a href="new?ref=a">New</a>', '<img src="/trees/new?ref=a">'])
def test_what_a_kept_page_refers_to_stays_open(markup):
    site = SmallSite().add("/trees/yew", article("yew") + markup, "Yew")
    copies = [f"/trees/{name}?ref={value}" for name in NAMES for value in "abc"]
    for copy in copies:
        name = copy.removeprefix("/trees/").partition("?")[0]
        site.add(copy, article(name), name.title())
    urls = ["/trees/new?ref=a", "/trees/fir?ref=b"]
    assert blocked(of_crawl(site.warc), urls) == ["/trees/fir?ref=b"]
