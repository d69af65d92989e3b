import pytest
from redis import Redis

from dedupsite.jobs.kinds import KINDS, Kind
from dedupsite.jobs.models import Job, from_now
from dedupsite.jobs.tasks import run_bulk_job
from dedupsite.jobs.waking import queue_depths, sweep
from dedupsite.stack.processes import Group
from dedupsite.stack.sockets import socket_folder
from tests.support.commands import dedupsite, wait_for
from tests.support.servers import redis_on_port
from tests.support.uploads import counts, fresh, numbered, queued

pytestmark = pytest.mark.usefixtures("transactional_db")


@pytest.fixture
def variables(redis_server):
    return {"REDIS_URL": redis_server.url, "DEDUPSITE_LEASE_SECONDS": "2"}


def queue_a_list(variables):
    result = dedupsite(
        "dedup", "-", "--collection=c", "--background", stdin="https://a.example/", **variables
    )
    assert result.returncode == 0, result.stderr
    return Job.objects.get()


@pytest.mark.slow
def test_an_upload_waits_while_redis_is_down_and_then_runs(redis_server, variables, processes):
    redis_server.ask_to_stop()
    redis_server.await_stop()
    job = queue_a_list(variables)
    assert job.state == "waiting"
    assert "Redis cannot be reached" in job.message
    processes.celery("beat", **variables)
    redis_server.start()
    processes.celery("worker", "--concurrency=1", **variables)
    wait_for(Job.objects.filter(kind="import", state="done", message="").exists)


def test_a_lost_message_is_sent_again_but_a_waiting_one_is_not(redis_server, variables, processes):
    redis = Redis.from_url(redis_server.url)
    queue_a_list(variables)
    Job.objects.update(woken_at=from_now(-3))
    code = "from dedupsite.jobs.waking import sweep; sweep()"
    assert dedupsite("shell", "-c", code, **variables).returncode == 0
    assert redis.llen("dedupsite") == 1
    redis.flushall()
    processes.celery("beat", **variables)
    wait_for(lambda: redis.llen("dedupsite") == 1)


def test_a_quick_job_runs_on_rq(redis_server, variables, processes, settings, monkeypatch):
    upload = queued(numbered(3))
    settings.REDIS_URL = redis_server.url
    monkeypatch.setitem(KINDS, "import", Kind(KINDS["import"].run, quick=True))
    sweep()
    serializer = "--serializer=rq.serializers.JSONSerializer"
    processes.start("dedupsite", "rqworker", "dedupsite", serializer, **variables)
    wait_for(lambda: fresh(upload).finished_at)
    assert counts(fresh(upload)) == (3, 0, 0)


def test_a_message_that_comes_during_a_pause_does_not_delay_the_next(redis_server, settings):
    job = queued(numbered(1)).job
    Job.objects.update(held_until=from_now(60), woken_at=from_now(0))
    run_bulk_job(job.pk)
    Job.objects.update(held_until=None)
    settings.REDIS_URL = redis_server.url
    Job.objects.update(kind="export")
    sweep()
    assert queue_depths() == (0, 1)


_FAILING_OVER = """
import os, redis
from dedupsite.jobs.control import enqueue
enqueue("other", "before", {{}})
redis.Redis("127.0.0.1", {old}).replicaof("127.0.0.1", {new})
os.replace("{sockets}/next", "{sockets}/primary")
enqueue("other", "after", {{}})
"""


def test_after_a_failover_jobs_go_to_the_new_primary(tmp_path):
    with socket_folder(tmp_path) as sockets:
        servers = dict(redis_on_port(tmp_path, "--unixsocket", sockets / name) for name in "ab")
        old, new = servers.values()
        (sockets / "primary").symlink_to(sockets / "a")
        (sockets / "next").symlink_to(sockets / "b")
        with Group(*servers), Redis("127.0.0.1", new) as primary:
            script = _FAILING_OVER.format(old=old, new=new, sockets=sockets)
            ran = dedupsite("shell", "-c", script, REDIS_URL=f"unix://{sockets}/primary")
            assert (ran.returncode, primary.llen("dedupsite")) == (0, 1), ran.stderr
