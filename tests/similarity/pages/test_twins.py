"""With URLs alone only tracking goes. Other twins need the site's own responses."""

import json

import pytest

from filters.rules import Rules
from similarity.pages import evidence
from tests.support.commands import dedupsite
from tests.support.crawls import advice_on, gone

TOKEN = "9F2C41D07B3E4A55A1C08D6E72B94F10"
TWINS = [
    ("http://example.com/{}", "https://example.com/{}"),
    ("https://www.example.com/{}", "https://example.com/{}"),
    ("https://example.com/{}/index.html", "https://example.com/{}/"),
]


def lines(*records):
    own = ({"url": record} if isinstance(record, str) else record for record in records)
    return "".join(json.dumps(record) + "\n" for record in own).encode()


@pytest.mark.parametrize(
    ("ending", "goes"),
    [
        ("?utm_source=x", True),
        ("?spm=a21bo.jianhua.201876.1", True),
        (f"?PHPSESSID={TOKEN}", True),
        ("?sessionid=0b8e2f6c-51aa-4c0e-9d3b-7f21c6a4e905", True),
        ("?CFID=4711&CFTOKEN=83920114", True),
        (f";jsessionid={TOKEN}", True),
        (";jsessionid=7", False),
        ("?sessionid=101", False),
        ("?sessionid=opening-keynote-2026-day-one", False),
        ("?cfid=3", False),
        ("?scm=git", False),
        ("?spm=1.5", False),
    ],
)
def test_only_known_trackers_and_session_tokens_go(ending, goes):
    url = "https://example.com/a"
    assert gone(lines(url + ending, url)) == ({url + ending: url} if goes else {})


@pytest.mark.parametrize(("twin", "plain"), TWINS)
def test_twins_stay_and_are_counted_until_a_rule_merges_them(twin, plain):
    urls = lines(twin.format("a"), plain.format("a"), plain.format("b"))
    assert advice_on(urls)[twin.format("a")] == (twin.format("a"), evidence.TWIN)
    merged = advice_on(urls, Rules.of(switches=["scheme", "www", "index-files"]))
    assert [*merged] == [plain.format("a"), plain.format("b")]


@pytest.mark.parametrize(("twin", "plain"), TWINS)
@pytest.mark.parametrize(("titles", "goes"), [("a", False), ("ab", True), ("abX", False)])
def test_twins_go_where_fetched_ones_were_always_copies(twin, plain, titles, goes):
    fetched = [
        {"url": form.format(title.lower()), "status": 200, "title": own}
        for title in titles
        for form, own in ((twin, title), (plain, title.lower()))
    ]
    found = gone(lines(*fetched, twin.format("z"), plain.format("z")))
    assert found.get(twin.format("z")) == (plain.format("z") if goes else None)


def test_one_index_file_says_nothing_of_another():
    redirects = [
        record
        for url in ("https://example.com/a/", "https://example.com/b/")
        for record in (
            {"url": f"{url}index.html", "status": 301, "redirect": url},
            {"url": url, "status": 200},
        )
    ]
    bare = [f"https://example.com/z/{name}" for name in ("", "index.html", "index.php")]
    assert gone(lines(*redirects, *bare)).keys() & {*bare} == {bare[1]}


def test_the_summary_names_the_option_that_merges_twins():
    urls = "http://example.com/login\nhttps://example.com/login\nhttp://example.com/a\n"
    done = dedupsite("clean", "-", stdin=urls)
    assert f"1 stay: {evidence.TWIN}" in done.stderr
    option = done.stderr.rpartition(" with ")[2].rstrip(".\n").split()
    assert dedupsite("clean", "-", *option, stdin=urls).stdout.split() == urls.split()[1:]
