"""Hands and eyes on the review's queue, and on pages that refresh themselves."""

import pytest
from playwright.sync_api import expect

from dedupsite.jobs.models import Job
from dedupsite.review.models import Decision
from tests.support.commands import sign_in
from tests.support.review import SITE, clustered, decided, kept_paths, queue, settle
from tests.support.uploads import current, imported

pytestmark = pytest.mark.embedded
NAMES = [a + b for a in "abcdef" for b in "klmnopqrst"]


@pytest.fixture
def site(page, live_server, admin_user):
    address = live_server.url.replace("localhost", "127.0.0.1")
    sign_in(page, address, "password")
    return address


@pytest.fixture
def review(page, site):
    clustered([f"/{name}?q={n}" for name in NAMES for n in range(2)])
    imported([f"https://other.example/s?q={n}" for n in range(2)])
    settle()
    page.goto(f"{site}/admin/review/cluster/{current().pk}/")


def in_force(page):
    page.wait_for_timeout(300)
    page.locator("#review:not([aria-busy])").wait_for()
    return Decision.objects.filter(undone_at=None).count()


def click_twice(page, button, counted):
    """The second click comes once the page has changed under it."""
    box = button.bounding_box()
    page.mouse.move(box["x"] + 9, box["y"] + 9)
    page.evaluate("document.getElementById('review').dataset.old = ''")
    for count in (1, 2 if counted else 1):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        page.locator("#review:not([data-old])").wait_for()


@pytest.mark.sampled(every=2)
@pytest.mark.parametrize("counted", [True, False])
def test_a_double_click_decides_one_cluster_and_undoes_one(page, review, counted):
    # Time stands still, so that a slow machine does not part the clicks.
    page.evaluate("Object.defineProperty(Event.prototype, 'timeStamp', {get: () => 0})")
    page.keyboard.press("r")
    assert in_force(page) == 1
    click_twice(page, page.get_by_role("button", name="Keep the representative").first, counted)
    assert in_force(page) == 2
    click_twice(page, page.get_by_role("button", name="Undo"), counted)
    assert in_force(page) == 1


@pytest.mark.slow
def test_deciding_them_all_applies_a_host_that_was_only_typed(page, review):
    page.get_by_text("Decide them all…").click()
    expect(page.locator("#scope")).to_contain_text("all 61 clusters")
    page.get_by_label("Host").fill("other.example")
    expect(page.locator("#scope")).to_be_hidden()
    page.get_by_text("Decide them all…").click()
    expect(page.locator("#scope")).to_contain_text("the 1 cluster to review that matches: host:")
    page.locator(".bulk").get_by_role("button", name="Keep each representative").click()
    assert in_force(page) == 1
    settle()
    assert current().dropped == 1


def test_ticks_outlast_another_decision_and_are_decided_together(page, review):
    expect(page.locator("#ticked")).to_be_hidden()
    for key in "mjmjr":
        page.keyboard.press(key)
    assert in_force(page) == 1
    expect(page.locator("#ticked output")).to_have_text("2")
    page.locator("#ticked").get_by_role("button", name="Keep each representative").click()
    assert in_force(page) == 2
    expect(page.locator("#ticked")).to_be_hidden()
    settle()
    assert current().dropped == 3


@pytest.mark.sampled(every=2)
@pytest.mark.parametrize("deciding", [False, True])
def test_leaving_a_cluster_returns_to_the_filter_the_page_and_the_row(page, review, deciding):
    page.goto(page.url + "?host=example.com")
    page.get_by_role("link", name="Next").click()
    page.wait_for_load_state()
    left, patterns = page.url, page.locator("a.pattern").all_inner_texts()
    for key in "jjj":
        page.keyboard.press(key)
    with page.expect_navigation():
        page.keyboard.press("o")
    if deciding:
        page.keyboard.press("r")
        assert in_force(page) == 1
    with page.expect_navigation():
        page.keyboard.press("q")
    assert page.url == left
    expect(page.locator(".selected a.pattern")).to_have_text(patterns[3 + deciding])


def test_a_key_brings_a_row_into_view_before_it_decides_it(page, review):
    page.evaluate("scrollTo(0, 3000)")
    page.keyboard.press("r")
    assert in_force(page) == 0
    expect(page.locator(".selected")).to_be_in_viewport()
    page.keyboard.press("r")
    assert in_force(page) == 1


@pytest.mark.slow
def test_a_refresh_keeps_the_focus_on_the_same_job_and_the_scrolling(page, site):
    first = Job.objects.create(kind="other", subject="first", state="failed")
    page.goto(f"{site}/admin/jobs/job/queues/")
    page.add_style_tag(content=".jobs { display: block; width: 200px; overflow-x: auto }")
    page.get_by_role("button", name="Retry").focus()
    page.locator(".jobs").evaluate("(table) => table.scrollLeft = 40")
    second = Job.objects.create(kind="other", subject="second", state="failed")
    expect(page.get_by_role("button", name="Retry")).to_have_count(2, timeout=30_000)
    assert page.locator(".jobs").evaluate("(table) => table.scrollLeft") == 40
    with page.expect_navigation():
        page.keyboard.press("Enter")
    assert Job.objects.get(pk=first.pk).state == "waiting"
    assert Job.objects.get(pk=second.pk).state == "failed"


@pytest.mark.slow
def test_an_uploads_page_follows_the_clustering_and_its_policy(page, site):
    clustered(["/item/1", "/item/2"])
    decided(queue()[0], standing=True)
    page.goto(site + imported([f"{SITE}/item/3", f"{SITE}/a"]).get_absolute_url())
    expect(page.locator("[aria-current=step]")).to_have_text("Judging pages")
    expect(page.get_by_text("struck through")).to_be_hidden()
    settle()
    expect(page.locator("#dropped")).to_contain_text("leaves out 1 of these 2", timeout=30_000)
    expect(page.locator("#progress")).to_contain_text(f"has {len(kept_paths())} URLs")
    expect(page.get_by_text("struck through")).to_be_visible()
