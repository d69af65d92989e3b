"""Sending kept URLs to a request queue."""

import json

import pytest

from dedupsite.catalog.exports.send import start_sending
from dedupsite.catalog.records import stream as streams
from dedupsite.catalog.rules.change import start_rekey
from dedupsite.jobs.control import cancel, retry
from dedupsite.jobs.execution import run_job
from dedupsite.jobs.models import CrawlQueue, Job
from filters.rules import Rules
from tests.support.crawling import crawler, finished, serving
from tests.support.review import decided, queue, settle
from tests.support.schedules import ran, scheduled, work_without_pauses
from tests.support.uploads import analyzed, current, imported, kept, numbered, queued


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
    assert ran(schedule) == ("done", "URLs sent to the queue: 2.")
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
