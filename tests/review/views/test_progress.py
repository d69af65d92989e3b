"""The way from a file to the clean list, as the pages lead along it."""

import re

import pytest
from django.core.files.base import ContentFile
from django.template.loader import render_to_string

from dedupsite.catalog.models import Collection, Upload
from dedupsite.catalog.rules.change import start_rekey
from dedupsite.jobs.execution import run_job
from dedupsite.jobs.models import CrawlQueue, Job
from dedupsite.jobs.workers.runner import work_until_idle
from dedupsite.review.stages import STAGES
from filters.rules import Rules
from tests.support.pages import body, signed_in, words
from tests.support.review import SITE, clustered, decided, queue, settle
from tests.support.uploads import current, imported, queued

pytestmark = pytest.mark.usefixtures("transactional_db")
CHINESE = {"Accept-Language": "zh"}


def test_the_main_download_is_the_clean_list_and_a_policys_drops_are_explained(admin_client):
    clustered(["/item/1", "/item/2"])
    decided(queue()[0], standing=True)
    upload = clustered([*(f"/item/{n}" for n in range(3, 8)), "/s?q=1", "/s?q=2"])
    for address in (upload.get_absolute_url(), current().get_absolute_url(), "/admin/"):
        page = admin_client.get(address)
        (main,) = re.findall(r'href="([^"]+)">Download the clean list', page.text)
        assert body(admin_client.get(main)).split() == [
            SITE + p for p in ("/item/1", "/s?q=1", "/s?q=2")
        ]
        assert "Review 1 cluster" in words(page)
    text = words(admin_client.get(upload.get_absolute_url()))
    assert "The clean list leaves out 5 of these 7 new URLs." in text
    assert "The clean list of “c” has 3 URLs" in text


def test_each_stage_shows_as_it_runs(admin_client):
    upload, seen, live = queued([f"{SITE}/item/{n}" for n in range(3)]), [], set()

    def look(*_):
        page = admin_client.get(current().get_absolute_url())
        seen.extend(re.findall(r'aria-current="step">([^<]*)', page.text))
        live.add("data-live" in page.text)
        live.add(seen[-1] in words(admin_client.get("/admin/")))

    look()
    run_job(upload.job_id)
    for kind in ("analyze", "cluster"):
        run_job(Job.objects.get(kind=kind).pk, after_step=look)
    assert live == {True}
    shown = list(dict.fromkeys(seen))
    assert shown == [stage for stage in STAGES if stage in shown]
    assert {"Importing", "Grouping URLs", "Judging pages", "Forming clusters"} <= {*shown}
    assert "data-live" not in admin_client.get(current().get_absolute_url()).text


def test_a_page_loads_again_if_the_rules_changed_while_it_was_made():
    start_rekey(clustered(["/a"]).collection_id, Rules.of("aggressive"))
    outdated = Collection.objects.get()
    settle()
    assert "data-live" in render_to_string("catalog/rekey_status.html", {"collection": outdated})


def test_the_home_page_says_what_waits_for_whom(client):
    clustered(["/item/1", "/item/2", "/a/b/a/b/a/b/a/b"])
    imported([f"{SITE}/a"], "done")
    imported([f"{SITE}/a,{SITE}/b"] * 3, "broken")
    work_until_idle()
    text = words(signed_in(client, "Viewer").get("/admin/"))
    assert "Ready 1 cluster waits for a Reviewer See 1 trap Download" in text
    assert "Ready Nothing waits for a person." in text
    assert "Incomplete 1 upload has stopped" in text
    assert "Correct the reading" not in text


@pytest.mark.parametrize(
    ("content", "cause", "choice"),
    [
        (f"{SITE}/a,{SITE}/b\n" * 3, "choose one with the “Column” box", '"column 2">column 2<'),
        ("<!doctype html><html><p>Hello", "use the format “Documents”", '"documents">Documents<'),
    ],
)
def test_a_file_that_needs_an_option_gets_its_box(admin_client, content, cause, choice):
    admin_client.post("/admin/catalog/upload/add/", {"collection": "c", "text": content})
    work_until_idle()
    page = admin_client.get(Upload.objects.get().get_absolute_url())
    assert cause in words(page)
    assert f"<option value={choice}" in page.text


@pytest.mark.parametrize(
    "content", [b"", b"%PDF-1.7\n\x00\x01", b"\x1f\x8b\x08", b"[]", b"\x00" * 99]
)
def test_a_refusal_of_a_file_is_chinese(admin_client, content):
    form = {"collection": "c", "file": ContentFile(content, "表")}
    page = admin_client.post("/admin/catalog/upload/add/", form, headers=CHINESE)
    (refusal,) = re.findall(r'class="errornote">([^<]*)', page.text)
    assert not re.search("[a-z]", refusal.replace("gzip", ""))


def test_sending_is_offered_only_where_it_leads_somewhere(client):
    address = imported([f"{SITE}/a"]).collection.get_absolute_url()
    settle()
    assert "Send to queue" not in words(signed_in(client, "Operator").get(address))
    assert "An administrator can register one." in words(client.get(f"{address}send/"))
    CrawlQueue.objects.create(name="q", url="disk:///nowhere")
    assert "Send to queue" in words(client.get(address))


def test_times_have_the_sites_zone(admin_client, settings):
    settings.TIME_ZONE = "Asia/Shanghai"
    upload = imported([f"{SITE}/a"])
    Upload.objects.update(created_at="2026-01-05T10:00:00Z")
    for address in (upload.get_absolute_url(), "/admin/catalog/upload/"):
        for headers in ({}, CHINESE):
            assert "2026-01-05 18:00 CST" in words(admin_client.get(address, headers=headers))
