"""The main job as a person does it, in Chromium against `dedupsite serve`."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from dedupsite.stack.programs import find_program
from tests.support.commands import sign_in
from tests.support.texts import article, edited, warc_of
from tests.support.uploads import numbered


@pytest.mark.slow
@pytest.mark.parametrize(
    "mode",
    ["Embedded", pytest.param("Full stack", marks=[pytest.mark.server, pytest.mark.unforked])],
)
def test_upload_wait_open_a_duplicate_and_download(mode, page, processes, tmp_path):
    if mode == "Full stack" and not find_program("redis-server", "valkey-server"):
        pytest.skip("needs Redis")
    _, address = processes.serve(*["--stack"] * (mode == "Full stack"))
    sign_in(page, address)
    expect(page.locator(".mode")).to_contain_text(mode)

    file = tmp_path / "crawl.txt"
    file.write_text("")
    page.locator("[type=file]").set_input_files(file)
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_role("alert")).to_contain_text("crawl.txt: the file is empty")

    urls = numbered(30_000)
    file.write_text("\n".join([*urls, "https://H1.example.com:443/page/1", "javascript:;"]))
    page.locator("[type=file]").set_input_files(file)
    page.get_by_role("button", name="Upload").click()
    page.get_by_role("link", name="Download the new URLs").wait_for()
    expect(page.locator(".figures")).to_contain_text("30,002")

    page.get_by_role("link", name="Duplicate", exact=True).click()
    page.get_by_role("link", name="https://H1.example.com:443/page/1").click()
    expect(page.locator(".facts")).to_contain_text("crawl.txt line 2")
    expect(page.locator(".facts")).to_contain_text("host case, default port")

    page.get_by_role("link", name="default", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the clean list").click()
    assert Path(download.value.path()).read_text().splitlines() == urls

    # The rules' preview and a large export run on RQ when there is one.
    page.get_by_role("link", name="Rules", exact=True).click()
    page.get_by_label("Ignore these parameters").fill("ref")
    page.get_by_role("button", name="Preview the change").click()
    page.get_by_role("button", name="Apply these rules").click()
    page.get_by_text("Rules: safe, parameter ref").wait_for()
    page.get_by_role("link", name="Exports").click()
    page.get_by_label("Records").select_option("rejections")
    with page.expect_download() as download:
        page.get_by_role("button", name="Export").click()
    assert "crawl.txt,30002,javascript:;" in Path(download.value.path()).read_text()


@pytest.mark.slow
def test_pasted_text_with_two_url_columns_is_corrected_without_sending_it_again(page, processes):
    sign_in(page, processes.serve()[1])
    page.get_by_label("Pasted text").fill("from,to\nhttps://example.com/a,https://example.com/b")
    page.get_by_role("button", name="Upload").click()
    page.get_by_role("button", name="from", exact=True).click()
    page.get_by_text("The first records, as understood").wait_for()
    page.get_by_label("Column").select_option("to")
    page.get_by_role("button", name="Import it this way").click()
    page.get_by_role("link", name="Download the new URLs").wait_for()
    expect(page.locator("a.url")).to_have_text(["https://example.com/b"])


@pytest.mark.slow
def test_decide_undo_and_export_by_keyboard(page, processes):
    sign_in(page, processes.serve()[1])
    items = [f"https://example.com/item/{n}" for n in range(4)]
    searches = [f"https://example.com/s?q={n}" for n in range(3)]
    page.get_by_label("Pasted text").fill("\n".join(items + searches))
    page.get_by_role("button", name="Upload").click()
    page.get_by_role("link", name="Download the new URLs").wait_for()
    page.get_by_role("link", name="default", exact=True).click()
    page.get_by_role("link", name="Clusters", exact=True).click()
    expect(page.locator("#left")).to_have_text("2 left to review", timeout=60_000)
    page.evaluate("window.neverReloaded = true")

    def press(keys, kept):
        for key in keys:
            page.keyboard.press(key)
        expect(page.locator("#kept strong")).to_have_text(str(kept), timeout=30_000)

    press("jr", kept=5)
    press("u", kept=7)
    press("k2", kept=5)
    expect(page.locator("#left")).to_have_text("1 left to review")
    assert page.evaluate("window.neverReloaded")

    with page.expect_navigation():
        page.keyboard.press("o")
    press("jp", kept=3)
    with page.expect_download() as download:
        page.keyboard.press("e")
    assert Path(download.value.path()).read_text().split() == [*items[:2], searches[1]]


@pytest.mark.slow
def test_upload_a_warc_open_the_differences_and_decide(page, processes, tmp_path):
    sign_in(page, processes.serve()[1])
    text, script = article(1), "&lt;script&gt;document.title = 1&lt;/script&gt;"
    bodies = {"a": text, "b": edited(text, 1), "c": edited(edited(text, 5), 2), "d": article(2)}
    file = tmp_path / "crawl.warc"
    file.write_bytes(
        warc_of(
            (f"https://example.com/{name}", "text/html", f"<p>{script} {body}</p>".encode())
            for name, body in bodies.items()
        )
    )
    page.locator("[type=file]").set_input_files(file)
    page.get_by_role("button", name="Upload").click()
    page.locator("#progress:not([data-live])", has_text="has 4 URLs").wait_for()
    page.get_by_role("link", name="default", exact=True).click()
    page.get_by_role("link", name="Clusters", exact=True).click()
    page.get_by_label("State").select_option("different")
    page.get_by_role("button", name="Filter").click()
    page.locator("a.pattern").click()
    expect(page.locator(".comparison")).to_contain_text("<script>document.title = 1</script>")
    page.locator("tr", has_text="example.com/b").get_by_role("link", name="Differences").click()
    expect(page.locator(".comparison mark").last).to_have_text("typo1")

    expect(page.locator("tr.selected")).to_contain_text("example.com/b")
    page.keyboard.press("x")
    page.keyboard.press("p")
    expect(page.locator("#kept strong")).to_have_text("2", timeout=30_000)
    with page.expect_download() as download:
        page.get_by_role("button", name="Export the kept documents").click()
    kept = map(json.loads, Path(download.value.path()).read_text().splitlines())
    assert [(row["url"][-1], "typo1" in row["text"]) for row in kept] == [("b", True), ("d", False)]
