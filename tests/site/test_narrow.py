"""Narrowing, searching, comparing and exporting, in Chromium."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.commands import dedupsite, sign_in
from tests.support.crawls import PROSE, fetch, warc
from tests.support.uploads import numbered


def stored(processes, path, content):
    path.write_bytes(content)
    own = {"DEDUPSITE_HOME": str(processes.home), "DATABASE_URL": ""}
    assert dedupsite("dedup", path, "--collection=shop", **own).returncode == 0


def downloaded(page, control):
    with page.expect_download() as download:
        control.click()
    return Path(download.value.path()).read_text()


@pytest.mark.slow
def test_narrow_search_share_and_export(page, processes, tmp_path):
    urls = [*numbered(9000), "https://h1.example.com/手机.png", "https://h1.example.com/手机?p=1"]
    stored(processes, tmp_path / "list.txt", "\n".join(urls).encode())
    sign_in(page, processes.serve()[1])
    page.get_by_role("link", name="shop").first.click()
    page.get_by_text("Narrow the list").click()
    page.get_by_label("Domains").fill("H1.example.com")
    page.get_by_label("No static files").check()
    page.get_by_role("button", name="Narrow").click()
    expect(page.locator("#found tr")).to_have_count(50)

    page.get_by_label("Search").fill("手机")
    page.get_by_role("button", name="Find").click()
    page.get_by_text("There are no more.").wait_for()
    page.goto(page.url)
    expect(page.locator("#found a.url")).to_have_text(urls[-1:])
    expect(page.locator("#matches strong")).to_have_text("Matching URLs: 1")
    page.get_by_label("Records").select_option("robots")
    expect(page.get_by_label("Format").locator("option:enabled")).to_have_text(["Text"])
    page.get_by_label("Records").select_option("kept")
    assert downloaded(page, page.get_by_role("button", name="Export")).split() == urls[-1:]

    # No query can help here, so each URL is looked at, in several requests.
    page.goto(page.url.partition("?")[0] + "?match=*/8999&match=*/1")
    page.get_by_text("There are no more.").wait_for()
    expect(page.locator("#found a.url")).to_have_text([urls[1], urls[8999]])
    expect(page.locator("#matches strong")).to_have_text("Matching URLs: 2")


@pytest.mark.slow
def test_compare_two_uploads(page, processes, tmp_path):
    stored(processes, tmp_path / "old.warc", warc([fetch("/a"), fetch("/b", title="B")]))
    stored(processes, tmp_path / "new.warc", warc([fetch("/a", PROSE.replace("river", "lake"))]))
    sign_in(page, processes.serve()[1])
    page.get_by_role("link", name="new.warc").first.click()
    expect(page.get_by_label("Compare with…")).to_contain_text("old.warc")
    page.get_by_role("button", name="Compare").click()
    page.get_by_role("link", name="Changed 1").click()
    expect(page.locator("ins mark")).to_have_text("lake")
    expect(page.locator("ins")).to_be_visible()
    assert "/b,gone" in downloaded(page, page.get_by_role("link", name="Download all changes"))
    page.get_by_text("Text to ignore").click()
    page.get_by_label("One regular expression a line").fill("lake|river")
    page.get_by_role("button", name="Save and compare again").click()
    page.get_by_role("link", name="Changed 0").wait_for()


@pytest.mark.slow
def test_exclude_a_trap_after_its_preview_and_undo_that(page, processes, tmp_path):
    loop = "\n".join("https://example.com" + "/a/b" * n for n in range(1, 6))
    stored(processes, tmp_path / "list.txt", loop.encode())
    sign_in(page, processes.serve()[1])
    page.get_by_role("link", name="shop").first.click()
    page.get_by_role("link", name="Traps").click()
    page.get_by_role("link", name="Preview").click()
    page.get_by_role("button", name="Exclude this trap").click()
    page.locator("#kept", has_text="1 kept, 4 dropped").wait_for()
    page.locator("#review:not([data-busy])").wait_for()
    page.locator("#traps").get_by_role("button", name="Undo").click()
    page.locator("#kept", has_text="5 kept, 0 dropped").wait_for()
