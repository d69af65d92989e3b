"""A WARC whose pages other workers read is stored as one worker would store it."""

import gzip
import os
import signal
import threading
from io import BytesIO
from itertools import islice

import pytest
from django.db import connection
from redis import Redis

from benchmarks.inputs.warcs import fetches
from dedupsite.catalog import models
from dedupsite.catalog.uploads import capture_parts
from dedupsite.catalog.uploads.capture_parts import KIND, WorkerHelpers
from dedupsite.db import bulk
from dedupsite.jobs import exchange
from dedupsite.jobs.control import cancel, retry
from dedupsite.jobs.execution import run_job
from dedupsite.jobs.models import Job, from_now
from dedupsite.readers import read_batches
from dedupsite.readers.formats.warc_runs import results_of
from tests.dedup.parallel.test_capture_helpers import CONTENTS
from tests.readers.formats.test_captures import response
from tests.support.commands import wait_for
from tests.support.crawls import warc
from tests.support.uploads import fresh, imported, queued

COLUMNS = {
    models.Record: "line text",
    models.RecordDetail: "body method content_type columns",
    models.Response: "facts outline version",
    models.Text: "digest content",
    models.Document: "text characters",
}
ODD = response(b'{"a": 1}', media="application/json") + response(b"<p>", status=404)


def stored(upload):
    upload, places = fresh(upload), range(1, 100_000)
    assert upload.finished_at, upload.job.message
    rows = [
        sorted(bulk.rows_at(model, upload.collection_id, places, *names.split()))
        for model, names in COLUMNS.items()
    ]
    return rows, upload.reading, upload.notes, upload.records


def crawl(count):
    return warc(islice(fetches(paragraphs=10), count))


@pytest.fixture
def helper(transactional_db, redis_server, settings, monkeypatch):
    """A thread that takes the part jobs. The import offers a run only once it is there."""

    def work():
        while not over.wait(0.005):
            for pk in Job.objects.filter(kind=KIND).due().values_list("pk", flat=True):
                run_job(pk)
        connection.close()

    def count_helpers(self, count=exchange.Exchange._count_helpers):
        count(self)
        wait_for(lambda: self.helpers or count(self))

    settings.REDIS_URL, over = redis_server.url, threading.Event()
    monkeypatch.setattr(exchange.Exchange, "_count_helpers", count_helpers)
    monkeypatch.setattr(WorkerHelpers, "run_bytes", 3000)
    (thread := threading.Thread(target=work)).start()
    yield
    over.set()
    thread.join()


@pytest.mark.slow
@pytest.mark.usefixtures("transactional_db")
@pytest.mark.parametrize("name", ["warnings", "zip"])
def test_the_rows_and_warnings_are_the_same(name, request, monkeypatch):
    content = CONTENTS[name] if name == "zip" else gzip.compress(ODD + CONTENTS[name] + ODD)
    expected, answers = stored(imported(content, "alone")), []
    unpack = capture_parts._unpacked_results
    monkeypatch.setattr(
        capture_parts, "_unpacked_results", lambda m: answers.append(m) or unpack(m)
    )
    request.getfixturevalue("helper")
    assert stored(imported(content)) == expected
    assert answers
    assert not Job.objects.filter(kind=KIND).exists()


def test_every_kind_of_result_survives_the_journey():
    class Comparing:
        run_bytes, warnings = 1, []

        def offer(self, run):
            sent = capture_parts._unpacked_run(capture_parts._packed_run(run))
            back = capture_parts._unpacked_results(capture_parts._packed_results(results_of(sent)))
            assert back == results_of(run)
            self.warnings += [message.code for result in back for message, _ in result.warnings]

    content = BytesIO(ODD + CONTENTS["warnings"])
    list(read_batches(content, helpers=Comparing(), responses=True, link_lists=True))
    assert len(Comparing.warnings) == 2


@pytest.mark.slow
@pytest.mark.usefixtures("transactional_db")
def test_the_import_goes_on_when_redis_stops(request, redis_server, monkeypatch):
    expected = stored(imported(content := crawl(1500), "alone"))
    request.getfixturevalue("helper")
    upload, stopped = queued(content), []

    def stop_redis(_):
        if not stopped:
            stopped.append(redis_server.ask_to_stop())
            redis_server.await_stop()
            monkeypatch.undo()

    run_job(upload.job_id, stop_redis)
    assert stored(upload) == expected


@pytest.mark.slow
@pytest.mark.usefixtures("transactional_db")
def test_a_cancelled_import_leaves_nothing_behind_and_can_be_resumed(request, redis_server):
    expected = stored(imported(content := crawl(1500), "alone"))
    request.getfixturevalue("helper")
    run_job((upload := queued(content)).job_id, cancel)
    assert fresh(upload).is_partial
    assert not Job.objects.filter(kind=KIND).exists()
    with Redis.from_url(redis_server.url) as redis:
        assert -1 not in map(redis.ttl, redis.keys("dedupsite:exchange:*"))
    retry(upload.job)
    run_job(upload.job_id)
    assert stored(upload) == expected


@pytest.mark.slow
@pytest.mark.usefixtures("transactional_db")
@pytest.mark.server
@pytest.mark.parametrize("victim", ["part", "import"])
def test_celery_workers_share_an_import_and_one_is_killed(victim, processes, redis_server):
    expected = stored(imported(content := crawl(4000), "alone"))
    Job.objects.unfinished().delete()
    upload = queued(content)
    variables = {"DEDUPSITE_LEASE_SECONDS": "2", "REDIS_URL": redis_server.url}

    def worker():
        return processes.celery("worker", "--concurrency=1", "--without-mingle", **variables)

    processes.celery("beat", **variables)
    workers = {"import": worker()}
    wait_for(Job.objects.filter(kind=KIND).exists)
    # So that the import is not over before the second worker is up.
    with Redis.from_url(redis_server.url) as redis:
        os.killpg(workers["import"].pid, signal.SIGSTOP)
        Job.objects.filter(pk=upload.job_id).update(held_until=from_now(60))
        workers["part"] = worker()
        wait_for(Job.objects.filter(kind=KIND, state="running").exists)
        os.killpg(workers["import"].pid, signal.SIGCONT)
        wait_for(lambda: redis.keys("dedupsite:exchange:*:answers"))
    processes.kill(workers[victim])
    assert not fresh(upload).finished_at
    Job.objects.filter(pk=upload.job_id).update(held_until=from_now(2))
    wait_for(lambda: fresh(upload).finished_at)
    assert stored(upload) == expected
    assert not Job.objects.filter(kind=KIND).exists()
