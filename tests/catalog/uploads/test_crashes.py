"""Real workers, really killed."""

import random
import signal
from collections import Counter

import pytest
from django.db import connection
from django.db.models import Sum

from dedupsite.api.answers import record
from dedupsite.catalog.deletion import start_deletion
from dedupsite.catalog.models import Duplicate, Host, Record, Repeat, Upload
from dedupsite.catalog.rules.change import start_rekey
from dedupsite.catalog.uploads.remove import start_withdrawal
from dedupsite.jobs.models import Job
from dedupsite.review.models import Member
from filters.rules import Rules
from tests.support.commands import wait_for
from tests.support.review import decided, queue, settle
from tests.support.uploads import counts, current, fresh, kept, numbered, queued

pytestmark = pytest.mark.usefixtures("transactional_db")
SHORT_LEASE = {"DEDUPSITE_LEASE_SECONDS": "2"}
# On SQLite a renewal waits for the other workers' steps, which the lease has to outlast.
SQLITE_LEASE = {"DEDUPSITE_LEASE_SECONDS": "8"}


def stored_records():
    return sum(upload.records for upload in Upload.objects.all())


@pytest.mark.slow
@pytest.mark.parametrize("workers", ["built-in", pytest.param("celery", marks=pytest.mark.server)])
def test_overlapping_uploads_stay_exact_while_workers_are_killed(workers, processes, request):
    rng = random.Random(1)
    pool = numbered(50_000)
    lists = [[*rng.choices(pool, k=35_000), "javascript:;"] for _ in range(4)]
    uploads = [queued(lines) for lines in lists]
    if workers == "celery":
        variables = {**SHORT_LEASE, "REDIS_URL": request.getfixturevalue("redis_server").url}
        processes.celery("beat", **variables)

    def start():
        if workers == "celery":
            return [processes.celery("worker", "--concurrency=4", **variables)]
        lease = SQLITE_LEASE if connection.vendor == "sqlite" else SHORT_LEASE
        return [processes.start("dedupsite", "work", **lease) for _ in range(4)]

    for mark in (20_000, 60_000):
        running = start()
        wait_for(lambda mark=mark: stored_records() > mark)
        for process in running:
            processes.kill(process)
        assert Job.objects.filter(state="running").exists()
    running = start()
    wait_for(Member.objects.exists)
    for process in running:
        processes.kill(process)
    start()
    wait_for(lambda: not Job.objects.unfinished().exists())

    assert list(Job.objects.exclude(state="done").values_list("kind", "state", "message")) == []
    distinct = {url for lines in lists for url in lines[:-1]}
    reported_new = Counter(url for u in uploads for url in kept(u.collection, u))
    assert reported_new == Counter(distinct)
    for upload, lines in zip(map(fresh, uploads), lists, strict=True):
        stored = Record.objects.filter(upload=upload).order_by("place").values_list("line", "text")
        assert list(stored) == list(enumerate(lines, 1))
        assert (upload.records, upload.rejected) == (len(lines), 1)
        assert upload.new == len(kept(upload.collection, upload))
    texts = dict(Record.objects.values_list("place", "text"))
    pairs = Duplicate.objects.values_list("place", "first_place")
    assert len(pairs) == 4 * 35_000 - len(distinct)
    assert all(first < place and texts[first] == texts[place] for place, first in pairs)
    assert Repeat.objects.aggregate(n=Sum("duplicates"))["n"] == len(pairs)
    assert sum(cluster.size for cluster in queue()) == len(distinct)
    assert Host.objects.aggregate(n=Sum("urls"))["n"] == len(distinct)


@pytest.mark.unforked
@pytest.mark.server
def test_a_worker_frozen_inside_a_step_neither_blocks_others_nor_counts_twice(processes):
    def holds_the_lock():
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT collection_id FROM catalog_collectionlock FOR UPDATE SKIP LOCKED"
            )
            return not cursor.fetchall()

    upload = queued(numbered(60_000))
    frozen = processes.start("dedupsite", "work", "--until-idle", **SHORT_LEASE)
    wait_for(holds_the_lock)
    frozen.send_signal(signal.SIGSTOP)
    assert processes.start("dedupsite", "work", "--until-idle", **SHORT_LEASE).wait(90) == 0
    frozen.send_signal(signal.SIGCONT)
    assert frozen.wait(60) == 0
    assert counts(fresh(upload)) == (60_000, 0, 0)
    assert Record.objects.count() == 60_000


@pytest.mark.server
def test_no_lock_is_taken_that_a_frozen_process_could_keep(settings):
    patience = []

    def watch(execute, statement, values, many, context):
        if "catalog_collectionlock" in statement and "FOR UPDATE" in statement:
            execute("SELECT @@wait_timeout", None, False, context)
            patience.append(context["cursor"].fetchone()[0])
        return execute(statement, values, many, context)

    with connection.execute_wrapper(watch):
        upload = queued(numbered(20))
        settle()
        decided(queue()[0])
        record(current(), ["https://example.com/"])
        start_rekey(upload.collection_id, Rules.of("aggressive"))
        settle()
        start_withdrawal(fresh(upload))
        settle()
        start_deletion(current())
    assert len(patience) > 10
    assert set(patience) == {settings.LEASE_SECONDS}
