"""A tick is about the cluster as it was when it was ticked, whatever the page has drawn since."""

import pytest
from django.contrib.auth.models import User
from playwright.sync_api import expect

from dedupsite.review.models import Action, Decision
from dedupsite.review.requests import request_run
from tests.support.commands import sign_in
from tests.support.review import clustered, decided, kept_paths, queue, settle
from tests.support.uploads import current

pytestmark = pytest.mark.embedded
# The cluster `/item/{id}` holds the members of `/item/1?c` and `/item/2?c`.
ITEMS = [f"/item/{n}?c={colour}" for n in (1, 2) for colour in ("red", "blue")]
SHELVES = [f"/shelf/{n}?c={colour}" for n in (1, 2) for colour in ("red", "blue")]
SEARCHES = [f"/{name}?q={n}" for name in ("maps", "news") for n in range(2)]


@pytest.fixture(autouse=True)
def _review(page, live_server, admin_user):
    address = live_server.url.replace("localhost", "127.0.0.1")
    sign_in(page, address, "password")
    clustered([*ITEMS, *SHELVES, *SEARCHES])
    page.goto(f"{address}/admin/review/cluster/{current().pk}/")


def cluster(part):
    (found,) = [each for each in queue() if part in each.pattern]
    return found


def row(page, part):
    return page.locator("[data-row]").filter(has=page.locator("a.pattern", has_text=part))


def tick(page, part):
    return row(page, part).get_by_label("Tick this cluster")


def bob_keeps_all(part):
    bob = User.objects.get_or_create(username="bob")[0]
    decided(cluster(part), Action.KEEP_ALL, user=bob)
    settle()


def redrawn(page, action):
    page.evaluate("document.getElementById('review').dataset.old = ''")
    action()
    page.locator("#review:not([data-old])").wait_for()


def decide_another(page):
    redrawn(page, row(page, "/news").get_by_role("button", name="Keep all").click)


def decide_ticked(page):
    button = page.locator("#ticked").get_by_role("button", name="Keep each representative")
    # By key, because a second click on the same spot would count as a double click.
    redrawn(page, lambda: button.press("Enter"))


def ticked_decisions():
    """Return the ids of the clusters of each."""
    return [each.filter["ticked"] for each in Decision.objects.order_by("pk") if each.filter]


def test_a_tick_is_refused_if_its_cluster_changed_before_another_decision_redrew_it(page):
    tick(page, "/item/{").check()
    bob_keeps_all("/item/1")
    decide_another(page)
    expect(tick(page, "/item/{")).to_be_checked()
    decide_ticked(page)
    assert ticked_decisions() == []
    expect(page.locator(".status .error")).to_contain_text("bob decided about some of its members")


def test_a_tick_keeps_its_version_while_the_page_follows_a_job_and_is_redrawn_again(page):
    request_run(current())
    page.reload()
    tick(page, "/item/{").check()
    redrawn(page, lambda: bob_keeps_all("/item/1"))
    decide_another(page)
    decide_ticked(page)
    assert ticked_decisions() == []


def test_a_refusal_unticks_every_cluster_that_changed_and_they_can_be_ticked_again(page):
    parts = ["/item/{", "/shelf/{", "/maps"]
    ids = sorted(cluster(part).pk for part in parts)
    for part in parts:
        tick(page, part).check()
    bob_keeps_all("/item/1")
    bob_keeps_all("/shelf/1")
    decide_ticked(page)
    assert ticked_decisions() == []
    assert [tick(page, part).is_checked() for part in parts] == [False, False, True]
    expect(page.locator("#ticked output")).to_have_text("1")
    expect(page.locator(".selected a.pattern")).to_contain_text("/{")
    for part in parts:
        tick(page, part).check()
    decide_ticked(page)
    assert ticked_decisions() == [ids]


def test_the_refusal_of_another_form_leaves_a_tick_its_version(page):
    tick(page, "/item/{").check()
    bob_keeps_all("/item/1")
    bob_keeps_all("/news")
    decide_another(page)
    expect(page.locator(".status .error")).to_contain_text("bob has decided that cluster already")
    decide_ticked(page)
    assert ticked_decisions() == []


def test_ticking_a_redrawn_row_again_is_about_what_it_shows_now(page):
    tick(page, "/item/{").check()
    bob_keeps_all("/item/1")
    decide_another(page)
    tick(page, "/item/{").uncheck()
    tick(page, "/item/{").check()
    decide_ticked(page)
    assert len(ticked_decisions()) == 1


def test_a_row_that_leaves_the_page_loses_its_tick_and_comes_back_without_it(page):
    maps = cluster("/maps").pk
    for part in ("/maps", "/news"):
        tick(page, part).check()
    decide_another(page)
    expect(page.locator("#ticked output")).to_have_text("1")
    redrawn(page, page.get_by_role("button", name="Undo").click)
    expect(tick(page, "/news")).not_to_be_checked()
    decide_ticked(page)
    assert ticked_decisions() == [[maps]]


def test_the_others_can_be_decided_after_a_ticked_cluster_was_decided_by_somebody_else(page):
    for part in ("/maps", "/news"):
        tick(page, part).check()
    bob_keeps_all("/news")
    decide_ticked(page)
    expect(page.locator(".status .error")).to_contain_text("bob has decided that cluster already")
    decide_ticked(page)
    settle()
    assert kept_paths() == [*ITEMS, *SHELVES, SEARCHES[0], *SEARCHES[2:]]


@pytest.mark.parametrize("drawn_again", [False, True])
def test_going_back_in_the_browser_does_not_tick_the_rows_of_a_newer_page(page, drawn_again):
    tick(page, "/item/{").check()
    if drawn_again:
        redrawn(page, row(page, "/news").get_by_role("button", name="Keep all").click)
        redrawn(page, page.get_by_role("button", name="Undo").click)
    with page.expect_navigation():
        row(page, "/item/{").locator("a.pattern").click()
    # The rows stay the same, so the browser takes it for the form that it remembers.
    clustered(["/item/3?c=red"])
    page.go_back()
    expect(row(page, "/item/{").locator(".size strong")).to_have_text("5")
    page.wait_for_timeout(300)  # The browser fills forms in after the page has loaded.
    expect(page.locator(".tick:checked")).to_have_count(0)
