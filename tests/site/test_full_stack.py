"""An Operator's and two Reviewers' day in Chromium, on the database server, Redis and Celery."""

import os
from pathlib import Path

import pytest
from django.contrib.auth.hashers import PBKDF2PasswordHasher
from django.contrib.auth.models import Group, User
from django.db import transaction
from playwright.sync_api import expect

from dedupsite.catalog.models import Host
from dedupsite.jobs.models import Job
from dedupsite.readers.batch import MAX_BATCH_RECORDS
from dedupsite.review.models import Decision
from tests.support.commands import PASSWORD, sign_in, wait_for
from tests.support.review import SITE

pytestmark = [pytest.mark.server, pytest.mark.slow, pytest.mark.usefixtures("transactional_db")]


def urls(*paths):
    return [SITE + path for path in paths]


def press(page, name):
    page.get_by_role("button", name=name).or_(page.get_by_role("link", name=name)).first.click()


def reviewer(browser, address, name):
    password = PBKDF2PasswordHasher().encode(PASSWORD, salt=name, iterations=1)
    user = User.objects.create(username=name, password=password, is_staff=True)
    user.groups.set(Group.objects.filter(name="Reviewer"))
    page = browser.new_page()
    page.set_default_timeout(60_000)
    sign_in(page, address, user=name)
    page.get_by_role("link", name="Review 1 cluster").click()
    page.get_by_text("1 left to review").wait_for()
    return page


def test_cancel_resume_remove_change_the_rules_and_review_together(
    page, browser, redis_server, processes
):
    servers = {"DATABASE_URL": os.environ["TEST_DATABASE_URL"], "REDIS_URL": redis_server.url}
    _, address = processes.serve(**servers)
    page.context.unroute("**/*")  # It would switch the browser's cache off.
    sign_in(page, address)
    expect(page.locator(".mode")).to_contain_text("Full stack")

    def upload(lines):
        page.goto(f"{address}admin/?collection=c")
        file = {"name": "list.txt", "mimeType": "text/plain", "buffer": "\n".join(lines).encode()}
        page.locator("[type=file]").set_input_files(file)
        page.get_by_role("button", name="Upload").click()
        page.get_by_role("heading", name="list.txt").wait_for()
        return page.url

    def clean_list():
        wait_for(lambda: not Job.objects.unfinished().exists())
        # Until then the page may load itself again, and so cut the next step short.
        page.locator("#progress:not([data-live]), #activity").wait_for()
        link = page.get_by_role("link", name="Download the clean list")
        return page.request.get(link.evaluate("(link) => link.href")).text().splitlines()

    first = urls("/item/1", "/item/2", "/a?ref=1", "/a?ref=2")
    upload(first)
    assert clean_list() == first

    others = [f"https://other.example/page/{n}" for n in range(100)]
    batch = others * (MAX_BATCH_RECORDS // len(others))
    with transaction.atomic():
        Host.objects.select_for_update().get()  # Only the second batch needs this row.
        large = upload([*batch, *urls("/a?ref=1", "/last")])
        page.locator(".figures", has_text=f"{len(batch):,}").wait_for()
        press(page, "Cancel")
        page.get_by_text("Cancelled, partial").wait_for()
    with page.expect_download() as download:
        press(page, "Download the new URLs so far")
    assert Path(download.value.path()).read_text().splitlines() == others

    press(page, "Resume")
    page.locator("#status .state.done").wait_for()
    expect(page.locator(".figures")).to_contain_text(f"{len(batch) + 2:,}")
    assert clean_list() == [*first, *others, *urls("/last")]

    page.goto(large)
    press(page, "Remove")
    press(page, "Remove the upload")
    page.get_by_text("is being removed").wait_for()
    assert clean_list() == first

    page.get_by_role("link", name="c", exact=True).first.click()
    page.get_by_role("link", name="Rules", exact=True).click()
    page.get_by_label("Ignore these parameters").fill("ref")
    press(page, "Preview the change")
    press(page, "Apply these rules")
    page.get_by_text("Rules: safe, parameter ref").wait_for()
    assert clean_list() == first[:3]

    ann, bob = (reviewer(browser, address, name) for name in ("ann", "bob"))
    ann.get_by_label("Always").check()
    press(ann, "Keep the representative")
    ann.get_by_text("Your last decision:").wait_for()
    press(bob, "Keep all")
    bob.get_by_text("ann has decided that cluster already").wait_for()
    assert [decision.user.username for decision in Decision.objects.all()] == ["ann"]
    upload(urls("/item/3", "/b"))
    assert clean_list() == urls("/item/1", "/a?ref=1", "/b")

    bob.get_by_role("link", name="Decisions", exact=True).click()
    press(bob, "Undo")
    bob.get_by_text("Undone: Keep the representative").wait_for()
    assert clean_list() == [*first[:3], *urls("/item/3", "/b")]
    assert list(Job.objects.filter(state="failed").values_list("kind", "message")) == []
