import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.contrib.auth.models import Group
from django.db import connection

from dedupsite.jobs.control import cancel, retry
from dedupsite.jobs.execution import MAX_STALLS, JobFailed, run_job
from dedupsite.jobs.kinds import KINDS, Kind
from dedupsite.jobs.lease import Lease, LeaseLost
from dedupsite.jobs.models import Job, from_now
from dedupsite.jobs.parts import share
from dedupsite.jobs.workers.runner import work_until_idle
from tests.support.commands import wait_for


def nothing(lease):
    pass


def expire(job):
    Job.objects.filter(pk=job.pk).update(held_until=from_now(-1))


def state(job):
    job.refresh_from_db()
    return job.state


def test_one_of_many_workers_gets_the_job(job_of):
    def claim(job):
        try:
            return Lease.claim(job.pk)
        finally:
            connection.close()

    with ThreadPoolExecutor(8) as pool:
        for _ in range(5):
            assert sum(map(bool, pool.map(claim, [job_of(nothing)] * 8))) == 1


@pytest.mark.parametrize("take_away", [cancel, lambda job: (expire(job), Lease.claim(job.pk))])
def test_a_step_of_a_worker_that_lost_its_lease_is_rolled_back(job_of, take_away):
    job = job_of(nothing)
    lease = Lease.claim(job.pk)
    take_away(job)
    with pytest.raises(LeaseLost), lease.step():
        Group.objects.create(name="written too late")
    assert not Group.objects.filter(name="written too late").exists()


def test_a_job_goes_on_from_its_last_step_after_an_error(job_of):
    positions = []

    def count(lease):
        positions.append(dict(lease.job.position))
        with lease.step() as job:
            job.position["at"] = job.position.get("at", 0) + 1
        if len(positions) == 1:
            raise RuntimeError("a hiccup")

    job = job_of(count)
    work_until_idle()
    assert (state(job), job.attempts, job.message) == ("done", 2, "")
    assert positions == [{}, {"at": 1}]


def test_a_job_that_always_raises_fails_with_its_reason(job_of):
    job = job_of(lambda lease: 1 / 0)
    while run_job(job.pk):
        expire(job)
    assert (state(job), job.attempts) == ("failed", MAX_STALLS)
    assert job.message == "ZeroDivisionError: division by zero"


def test_a_job_whose_workers_keep_dying_fails_and_can_be_retried(job_of):
    job = job_of(nothing)
    for _ in range(MAX_STALLS):
        assert Lease.claim(job.pk)
        expire(job)
    run_job(job.pk)
    assert state(job) == "failed"
    assert "died 5 times" in job.message
    assert retry(job)
    run_job(job.pk)
    assert state(job) == "done"


def test_a_job_that_advances_survives_any_number_of_deaths(job_of):
    job = job_of(nothing)
    for _ in range(2 * MAX_STALLS):
        with Lease.claim(job.pk).step():
            pass
        expire(job)
    run_job(job.pk)
    assert state(job) == "done"


def test_a_hopeless_job_is_not_tried_again(job_of):
    def give_up(lease):
        raise JobFailed("no use")

    job = job_of(give_up)
    work_until_idle()
    assert (state(job), job.attempts, job.message) == ("failed", 1, "no use")


def test_a_stopping_worker_hands_its_job_back_at_once(job_of):
    def interrupted(lease):
        raise SystemExit

    job = job_of(interrupted)
    with pytest.raises(SystemExit):
        run_job(job.pk)
    assert Lease.claim(job.pk).job.stalls == 1


def test_a_live_worker_keeps_its_lease_between_steps(job_of, settings):
    settings.LEASE_SECONDS = 2
    rivals = []

    def slow(lease):
        time.sleep(2.5)
        rivals.append(Lease.claim(lease.job.pk))

    run_job(job_of(slow).pk)
    assert rivals == [None]


def test_a_follower_waits_until_the_job_before_it_has_ended(job_of):
    first = job_of(nothing)
    second = job_of(nothing, after=first)
    assert not run_job(second.pk)
    cancel(first)
    assert run_job(second.pk)


def test_some_jobs_cannot_be_cancelled(job_of):
    job = job_of(nothing, cancellable=False)
    assert not cancel(job)
    assert state(job) == "waiting"


def test_shared_parts_go_to_other_workers_and_to_the_job_itself(job_of, monkeypatch):
    workers, both_busy = set(), threading.Barrier(2, timeout=30)

    def part(lease):
        workers.add(threading.get_ident())
        both_busy.wait()

    def help_out():
        run_job(wait_for(Job.objects.filter(kind="part").order_by("pk").first).pk)
        connection.close()

    monkeypatch.setitem(KINDS, "part", Kind(part))
    job = job_of(lambda lease: share(lease, "part", [{}, {}]))
    with ThreadPoolExecutor(1) as pool:
        helper = pool.submit(help_out)
        run_job(job.pk)
        helper.result()
    assert (state(job), len(workers), Job.objects.count()) == ("done", 2, 1)
