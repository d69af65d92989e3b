"""Uploads to a collection count in the order in which they were accepted."""

import pytest

from dedupsite.jobs.control import cancel, retry
from dedupsite.jobs.execution import run_job
from dedupsite.jobs.models import Job
from tests.support.commands import dedupsite, wait_for
from tests.support.schedules import work_without_pauses
from tests.support.uploads import counts, fresh, numbered, queued, stopped_after_one_step

pytestmark = pytest.mark.usefixtures("transactional_db")


@pytest.mark.parametrize("workers", ["built-in", pytest.param("celery", marks=pytest.mark.server)])
def test_a_small_upload_does_not_overtake_a_large_one(workers, processes, request):
    large, small = queued(numbered(60_000)), queued(numbered(1100, start=59_000))
    if workers == "celery":
        url = request.getfixturevalue("redis_server").url
        processes.celery("beat", REDIS_URL=url)
        processes.celery("worker", "--concurrency=2", REDIS_URL=url)
    else:
        processes.start("dedupsite", "work")
        processes.start("dedupsite", "work")
    wait_for(lambda: fresh(small).finished_at and fresh(large).finished_at)
    assert (counts(fresh(large)), counts(fresh(small))) == ((60_000, 0, 0), (100, 1000, 0))


def test_cancelling_one_in_between_lets_none_overtake():
    first, second, third = (queued(numbered(n)) for n in (2, 3, 4))
    cancel(second.job)
    run_job(third.job_id)
    assert fresh(third).records == 0
    assert "earlier upload" in fresh(third).job.message
    work_without_pauses()
    assert (fresh(first).new, fresh(third).new) == (2, 2)


def test_a_resumed_upload_goes_before_those_that_wait():
    partial = stopped_after_one_step(numbered(12_000))
    later = queued(numbered(2, start=11_999))
    retry(partial.job)
    run_job(later.job_id)
    work_without_pauses()
    assert counts(fresh(later)) == (1, 1, 0)


def test_other_collections_do_not_wait():
    queued(numbered(2))
    assert run_job(queued(numbered(2), "other").job_id)
    assert Job.objects.filter(kind="import", state="done").count() == 1


def test_a_command_runs_the_uploads_ahead_of_its_own_when_there_is_no_worker():
    queued(numbered(2))
    queued(numbered(3))
    result = dedupsite("dedup", "-", "--collection=c", stdin="\n".join(numbered(4)))
    assert result.stdout.splitlines() == numbered(1, start=3)
