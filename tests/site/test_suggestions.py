"""Accepting a suggested rule and undoing that, in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.support.commands import sign_in
from tests.support.texts import article, lines_of


@pytest.mark.slow
def test_a_suggestion_is_accepted_and_undone(page, processes, tmp_path):
    urls = "https://example.com/{}", "https://example.com/{}?ref=mail"
    records = [{"url": url.format(n), "text": article(n)} for n in range(7) for url in urls]
    (file := tmp_path / "crawl.jsonl").write_text("\n".join(lines_of(records)))
    sign_in(page, processes.serve()[1])
    page.locator("[type=file]").set_input_files(file)
    page.get_by_role("button", name="Upload").click()
    page.get_by_role("link", name="Download the new URLs").wait_for()

    def collection_shows(figures):
        page.get_by_role("link", name="default", exact=True).first.click()
        shown = expect(page.locator(".figures"))
        shown.to_contain_text(figures, timeout=60_000, use_inner_text=True)
        page.get_by_role("link", name="Suggested rules").click()

    collection_shows("New 14")
    page.get_by_role("button", name="Look for rules").click()
    page.get_by_text("The same page in 7 pairs of URLs, on 7 pages.").click()
    expect(page.get_by_role("link", name="https://example.com/0?ref=mail")).to_be_visible()
    page.get_by_role("button", name="Accept", exact=True).click()
    page.get_by_role("link", name="Accepted 1").wait_for()
    collection_shows("New 7")
    page.get_by_role("link", name="Accepted 1").click()
    page.get_by_role("button", name="Undo").click()
    page.get_by_role("link", name="Open 1").wait_for()
    collection_shows("New 14")
