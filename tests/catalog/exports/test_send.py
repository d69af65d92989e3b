"""Sending kept URLs to a request queue."""

import json

import pytest
from confluent_kafka import Consumer, TopicPartition
from django.urls import reverse

from dedupsite.catalog.exports.send import start_sending
from dedupsite.catalog.records import stream as streams
from dedupsite.catalog.rules.change import start_rekey
from dedupsite.jobs.control import cancel, retry
from dedupsite.jobs.execution import run_job
from dedupsite.jobs.models import CrawlQueue, Job, Schedule, from_now
from dedupsite.jobs.monitoring.states import queue_states
from dedupsite.jobs.schedules.runs import run_now
from filters.rules import Rules
from tests.frontier.conftest import kafka  # noqa: F401
from tests.support.crawling import crawler, finished, serving
from tests.support.pages import address, words
from tests.support.review import decided, queue, settle
from tests.support.schedules import ran, scheduled, work_without_pauses
from tests.support.uploads import analyzed, current, imported, kept, numbered, queued

SEEN = "Left out, because the queue has seen them: %d."


@pytest.fixture
def registered(transactional_db, tmp_path, monkeypatch):
    monkeypatch.setattr(streams, "_WINDOW", 4)
    return CrawlQueue.objects.create(name="site", url=f"disk://{tmp_path}/queues")


def started(registered, upload=None, which="all"):
    return start_sending(current(), upload, registered.pk, which)


def drained(registered):
    with registered.open() as opened:
        return [item["url"] for item in opened.get_many(999)] if opened.qsize() else []


def test_an_upload_sends_its_new_urls_and_a_collection_those_that_are_kept(registered):
    imported(numbered(9))
    upload = imported([*numbered(3), "javascript:;", "Example.com/a?x=1", "Example.com/a?x=2"])
    started(registered, upload)
    settle()
    assert drained(registered) == ["https://Example.com/a?x=1", "https://Example.com/a?x=2"]
    decided(next(cluster for cluster in queue(kind="params")))
    started(registered)
    settle()
    assert drained(registered) == [*numbered(9), "https://Example.com/a?x=1"]


def test_it_waits_for_room_and_goes_on_where_it_was_even_across_a_change_of_rules(registered):
    analyzed([url for url in numbered(10) for _ in range(2)])
    registered.url += "?maxsize=3"
    registered.save()
    job, got = started(registered), []
    for turn in range(3):
        Job.objects.update(held_until=None)
        run_job(job.pk)
        assert Job.objects.get(pk=job.pk).message == "Waiting for room in the queue."
        got += drained(registered)
        if not turn:
            cancel(job)
            start_rekey(current().pk, Rules.of("aggressive"))
            work_without_pauses()
            retry(job)
    work_without_pauses()
    assert got + drained(registered) == numbered(10)


def test_a_schedule_can_send_only_what_the_queue_has_not_seen(registered):
    schedule = scheduled({"send": {"queue": registered.pk, "which": "unseen"}})
    imported(numbered(5))
    assert ran(schedule) == ("done", "URLs sent to the queue: 5.")
    imported(numbered(7))
    assert ran(schedule) == ("done", "URLs sent to the queue: 2.", SEEN % 5)
    assert drained(registered) == kept(current())
    registered.delete()
    said = "Not all was sent to the queue: the queue is no longer registered"
    assert ran(schedule) == ("failed", said)


def test_scrapy_crawls_what_was_sent_and_does_not_fetch_it_again_by_a_link(registered, processes):
    with serving(20) as site:
        lines = [{"url": f"{site.address}/page/{n}?b=2&a=1"} for n in (0, 1, 15)]
        lines.append({"url": f"{site.address}/form", "method": "POST", "body": "a=1"})
        analyzed(map(json.dumps, lines), name="requests.jsonl")
        run_job(started(registered).pk)
        finished(processes, crawler(processes, site, DEDUPSITE_QUEUE_URL=registered.url))
    assert site.once_each()
    assert ("/form", b"a=1") in [hit[1:] for hit in site.hits]


def test_it_waits_for_an_import_and_sends_no_made_up_body(registered):
    imported(numbered(1))
    job = started(registered)
    entry = {"request": {"url": "https://example.com/", "method": "POST", "bodySize": 9}}
    queued([json.dumps({"log": {"entries": [entry]}})])
    run_job(job.pk)
    work_without_pauses()
    with registered.open() as opened:
        assert opened.get_many(9)[1:] == [{"url": "https://example.com/", "method": "POST"}]


def test_by_default_only_what_is_new_is_sent_and_each_send_says_how_many(registered, admin_client):
    page = address("collection_send", imported(numbered(5)).collection_id)
    form = admin_client.get(page).context["form"]
    for count in (5, 7):
        imported(numbered(count))
        admin_client.post(page, {field.name: field.value() for field in form})
        settle()
    assert drained(registered) == numbered(7)
    for name in ("queues", "changelist"):
        shown = words(admin_client.get(reverse(f"admin:jobs_job_{name}")))
        assert "URLs sent to the queue: 5." in shown
        assert f"URLs sent to the queue: 2. {SEEN % 5}" in shown
    new = admin_client.get(reverse("admin:jobs_schedule_add")).context["adminform"].form
    assert new["send-which"].value() == "unseen"


def test_a_stored_schedule_that_sends_all_goes_on_doing_so_and_says_it(registered, admin_client):
    schedule = scheduled({"send": {"queue": registered.pk, "which": "all"}})
    imported(numbered(2))
    assert [ran(schedule) for _ in range(2)] == [("done", "URLs sent to the queue: 2.")] * 2
    listed = admin_client.get(reverse("admin:jobs_schedule_changelist"))
    assert "All of them, even if sent before" in words(listed)
    edit = admin_client.get(reverse("admin:jobs_schedule_change", args=[schedule.pk]))
    assert edit.context["adminform"].form["send-which"].value() == "all"


@pytest.mark.slow
def test_kafka_too_is_sent_only_what_is_new(registered, kafka):  # noqa: F811
    CrawlQueue.objects.update(url=kafka)
    schedule = scheduled({"send": {"queue": registered.pk, "which": "unseen"}})
    imported(numbered(5))
    assert ran(schedule) == ("done", "URLs sent to the queue: 5.")
    imported(numbered(7))
    assert ran(schedule) == ("done", "URLs sent to the queue: 2.", SEEN % 5)
    reader = Consumer({"bootstrap.servers": kafka.removeprefix("kafka://"), "group.id": "count"})
    parts = reader.list_topics("site", 30).topics["site"].partitions
    ends = [reader.get_watermark_offsets(TopicPartition("site", n), 30)[1] for n in parts]
    reader.close()
    assert sum(ends) == 7


def test_a_schedule_that_a_full_queue_holds_up_is_reported_until_there_is_room(registered):
    analyzed(numbered(3))
    settle()
    CrawlQueue.objects.update(url=f"{registered.url}?maxsize=2")
    run_now(scheduled({"send": {"queue": registered.pk, "which": "unseen"}}).pk)
    run_job(Schedule.objects.get().job_id)
    assert queue_states().problems[1:] == [
        "“nightly” is held up: the request queue “site” is full."
    ]
    Schedule.objects.update(next_run_at=from_now(-14 * 60))
    assert "“nightly” is overdue" in queue_states().problems[2]
    drained(registered)
    work_without_pauses()
    assert queue_states().problems == ["No worker is running."]


def test_deleting_a_queue_names_its_schedules_and_no_other_takes_its_place(
    registered, admin_client
):
    other = CrawlQueue.objects.create(name="other", url=registered.url)
    schedule = scheduled({"send": {"queue": registered.pk, "which": "all"}})
    for each in (other, registered):
        page = admin_client.get(reverse("admin:jobs_crawlqueue_delete", args=[each.pk]))
        assert ("“nightly” sends to this queue" in words(page)) == (each == registered)
    registered.delete()
    edit = admin_client.get(reverse("admin:jobs_schedule_change", args=[schedule.pk]))
    options = edit.context["adminform"].form["send-queue"].subwidgets
    assert [(o.data["value"], o.data["selected"]) for o in options] == [
        ("", False),
        (other.pk, False),
    ]
    assert (
        "no longer registered" in admin_client.get(reverse("admin:jobs_schedule_changelist")).text
    )
