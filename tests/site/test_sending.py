"""From an upload to a request queue, in Chromium."""

import pytest
from playwright.sync_api import expect

from dedupsite.frontier import open_queue
from tests.support.commands import sign_in
from tests.support.uploads import numbered


@pytest.mark.slow
def test_an_upload_is_sent_to_a_queue_whose_depth_shows(page, processes, redis_server, tmp_path):
    sign_in(page, processes.serve()[1])
    page.get_by_role("link", name="Queues", exact=True).click()
    page.get_by_role("link", name="Register a queue").click()
    page.get_by_label("Name").fill("shop")
    page.get_by_label("URL").fill(redis_server.url)
    page.get_by_role("button", name="Save", exact=True).click()

    page.get_by_role("link", name="dedupsite", exact=True).click()
    (file := tmp_path / "crawl.txt").write_text("\n".join(numbered(2500) * 2))
    page.locator("[type=file]").set_input_files(file)
    page.get_by_role("button", name="Upload").click()
    page.get_by_role("link", name="Send to queue").click()
    page.get_by_role("button", name="Send to queue").click()

    def shows(text):
        card = expect(page.locator(".crawl-queue"))
        card.to_contain_text(text, timeout=60_000, use_inner_text=True)

    shows("Waiting 2,500 Leased 0 Dead 0 Next items https://h0.example.com/page/0")
    queue = open_queue(redis_server.url, name="shop")
    queue.lease_many(3)[0].bury("no such host")
    shows("Waiting 2,497 Leased 2 Dead 1")
    page.get_by_role("button", name="Retry the dead").click()
    shows("Waiting 2,498 Leased 2 Dead 0")
    page.get_by_role("button", name="Pause").click()
    shows("Paused")
    assert queue.counts().paused
    page.get_by_role("button", name="Resume").click()
    page.get_by_role("button", name="Pause").wait_for()
    page.get_by_role("link", name="Purge").click()
    assert queue.counts() == (2498, 2, 0, False)
    page.get_by_role("button", name="Purge the queue").click()
    shows("Waiting 0 Leased 0 Dead 0")
