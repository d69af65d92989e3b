"""From two uploads to a corrected nginx file, in Chromium against `dedupsite serve`."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.commands import sign_in
from tests.support.crawls import SITE
from tests.support.moved_site import NEW_CRAWL, OLD_CRAWL


@pytest.mark.slow
@pytest.mark.embedded
def test_two_uploads_become_a_corrected_nginx_file(page, processes, tmp_path):
    def nginx_targets():
        with page.expect_download() as download:
            page.get_by_role("link", name="nginx").click()
        lines = Path(download.value.path()).read_text().splitlines()
        return {
            old: [line.partition(SITE)[2].strip('";') for line in lines if f"/{old}" in line][:1]
            for old in ("story", "mug", "jobs")
        }

    _, address = processes.serve()
    sign_in(page, address)
    for name, crawl in (("old.jsonl", OLD_CRAWL), ("new.jsonl", NEW_CRAWL)):
        (tmp_path / name).write_bytes(crawl)
        page.goto(address)
        page.locator("[type=file]").set_input_files(tmp_path / name)
        page.get_by_role("button", name="Upload").click()
        page.get_by_role("link", name="Download the new URLs").wait_for()
    page.get_by_role("button", name="Compare").click()
    page.get_by_role("link", name="Download all changes").wait_for()
    page.get_by_role("button", name="Migration map").click()
    page.get_by_role("link", name="Doubtful 2").wait_for(timeout=120_000)
    assert nginx_targets() == {"story": ["/blog/our-story"], "mug": [], "jobs": []}

    mug, jobs = (page.locator(".move", has_text=name) for name in ("/mug.php", "/jobs.php"))
    mug.get_by_role("button", name="Confirm").dblclick()
    page.get_by_role("link", name="Corrected 1").wait_for()
    mug.get_by_role("button", name="Undo").click()
    page.get_by_role("link", name="Corrected 0").wait_for()
    mug.get_by_text("Other pages").click()
    other = mug.locator(".candidate").first
    chosen = other.locator(".url").inner_text().removeprefix(SITE)
    other.get_by_role("button", name="Choose this page").click()
    page.get_by_role("link", name="Corrected 1").wait_for()

    jobs.get_by_text("Other pages").click()
    jobs.get_by_label("A URL of the new upload").fill(f"{SITE}/about-us")
    jobs.get_by_role("button", name="Use this URL").click()
    expect(jobs.get_by_role("alert")).to_contain_text("would make a chain")
    jobs.get_by_label("A URL of the new upload").fill(f"{SITE}/about")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Doubtful 0").wait_for()
    assert nginx_targets() == {"story": ["/blog/our-story"], "mug": [chosen], "jobs": ["/about"]}
