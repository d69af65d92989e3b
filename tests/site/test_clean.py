"""From a crawl to its clean list, in Chromium."""

from pathlib import Path

from playwright.sync_api import expect

from tests.support.commands import sign_in
from tests.support.crawls import site, warc


def test_upload_a_crawl_and_download_its_clean_list(page, processes, tmp_path):
    def downloaded(name):
        with page.expect_download() as download:
            page.get_by_role("link", name=name).click()
        return Path(download.value.path()).read_text().split()

    clean = [fetch.url for fetch in site() if fetch.url == fetch.page]
    (file := tmp_path / "crawl.warc").write_bytes(warc(site()))
    sign_in(page, processes.serve()[1])
    expect(page.get_by_label("Purpose")).to_have_value("pages")
    page.locator("[type=file]").set_input_files(file)
    page.get_by_role("button", name="Upload").click()
    went = len(site()) - len(clean)
    page.get_by_text(f"Of {len(site())} distinct URLs, {went} went.").wait_for()
    assert downloaded("Download the clean list") == clean

    page.get_by_role("link", name="See why").click()
    expect(page.locator("#drops")).to_contain_text("Same content")
    assert downloaded("Download the clean list") == clean

    page.get_by_role("button", name="Keep this URL").first.click()
    page.get_by_text("The URL is back on the clean list.").wait_for()
    longer = downloaded("Download the clean list")
    assert len(longer) == len(clean) + 1
    assert [url for url in longer if url in clean] == clean
