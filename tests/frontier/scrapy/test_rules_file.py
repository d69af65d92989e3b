"""A real crawl, then `suggest --save`, then a crawl under that file."""

import json
import re

import pytest

from filters.traps import this_month
from tests.support.commands import dedupsite
from tests.support.crawling import crawler, finished, serving, stat
from tests.support.texts import article

NOW = this_month()


def month_path(month):
    return f"/events?month={month // 12}-{month % 12 + 1:02}"


def answer(path, pages):
    """Print pages link nowhere. 8 is linked only in print, and 9 exists only in print."""
    links, text = [], "Nothing is on."
    if found := re.search(r"month=(\d+)-(\d+)", path):
        month = 12 * int(found[1]) + int(found[2]) - 1
        links = [month_path(month + 1)] * (month < NOW + 30)
    elif path == "/":
        links = [f"/print/page/{n}" for n in range(pages)] + [f"/page/{n}" for n in range(8)]
        links.append(month_path(NOW))
    elif path == "/page/9":
        return 404, {}, ""
    else:
        text, links = article(path.removeprefix("/print")), ["/behind"] * (path == "/page/8")
    menu = "".join(f'<a href="{link}">x</a>' for link in links)
    return 200, {}, f"<title>T</title><nav>{menu}</nav><main><p>{text}</p></main>"


@pytest.mark.slow
def test_the_next_crawl_skips_copies_and_traps_and_loses_no_page(processes, tmp_path):
    pages, saved = tmp_path / "pages.jsonl", tmp_path / "rules.json"
    saved.write_text('{"version": 1, "parameters": ["mine"]}')
    with serving(0) as site:
        site.answer, start = lambda path: answer(path, 8), site.address + "/"
        feeds = json.dumps({str(pages): {"format": "jsonlines"}})
        finished(processes, crawler(processes, site, start=start, FEEDS=feeds))
        assert len(site.hits) == 1 + 16 + 31
        assert (
            "traps: 1. Saved copy forms: 1" in dedupsite("suggest", pages, "--save", saved).stderr
        )
        assert json.loads(first := saved.read_text())["parameters"] == ["mine"]
        assert dedupsite("suggest", pages, "--save", saved).returncode == 0
        assert saved.read_text() == first

        site.hits, site.answer = [], lambda path: answer(path, 10)
        log = finished(processes, crawler(processes, site, start=start, DEDUPSITE_RULES=saved))
    wanted = ["/", "/behind", "/print/page/9", *(f"/page/{n}" for n in range(10))]
    wanted += [month_path(NOW + n) for n in range(4)]
    assert sorted(path for _, path, _ in site.hits) == sorted(wanted)
    names = ("rewritten/copy", "rewritten/undone", "skipped/trap/calendar")
    assert [stat(log, f"dedupsite/{name}") for name in names] == [10, 1, 1]
    assert "not applied" not in log
