"""The queue states page in Chromium, while real workers and Redis come and go."""

import pytest
from django.db import transaction
from playwright.sync_api import expect
from redis import Redis

from dedupsite.catalog.collections import get_or_create_collection, lock_collection
from dedupsite.stack.services import _listening, free_port
from tests.support.commands import dedupsite, sign_in, wait_for

pytestmark = [pytest.mark.server, pytest.mark.usefixtures("transactional_db")]


@pytest.fixture(autouse=True)
def _real_hasher(settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.PBKDF2PasswordHasher"]


def test_it_follows_a_running_job_a_stopped_worker_and_a_stopped_redis(
    page, processes, redis_server, admin_user
):
    admin_user.set_password("for this test")
    admin_user.save()
    variables, port = {"REDIS_URL": redis_server.url}, free_port("127.0.0.1", 0)
    processes.start(
        "gunicorn",
        f"--bind=127.0.0.1:{port}",
        "--threads=4",
        "--no-control-socket",
        "dedupsite.wsgi",
        **variables,
    )
    worker = processes.celery("worker", "--concurrency=1", "--without-mingle", **variables)
    processes.celery("beat", **variables)
    processes.start("dedupsite", "rqworker", "dedupsite", **variables)
    wait_for(lambda: _listening("127.0.0.1", port))
    sign_in(page, f"http://127.0.0.1:{port}/", "for this test")
    page.get_by_role("link", name="Queues").click()

    def shows(selector, text):
        expect(page.locator(selector)).to_contain_text(text, timeout=60_000, use_inner_text=True)

    def queue_a_list():
        words = ("dedup", "-", "--collection=c", "--background")
        assert not dedupsite(*words, stdin="https://example.com/", **variables).returncode

    shows("#queues [role=status]", "Nothing is stuck.")
    collection = get_or_create_collection("c")
    with transaction.atomic():
        lock_collection(collection.pk)  # The import runs for as long as this is held.
        queue_a_list()
        shows(".jobs", "Running")
    shows(".jobs", "Cluster c Done")

    worker.terminate()
    worker.wait()
    queue_a_list()
    shows("#queues [role=status]", "1 job is waiting and no worker is running.")
    # A sweep just after the job's commit sends it a second message.
    with Redis.from_url(redis_server.url) as redis:
        messages = redis.llen("dedupsite")
    assert messages > 0
    shows(".figures", f"In Celery's queue {messages}")
    page.get_by_role("link", name="RQ's pages").click()
    shows("#content", "dedupsite")

    redis_server.ask_to_stop()
    redis_server.await_stop()
    page.reload()
    shows("#queues [role=status]", "Redis cannot be reached.")
    shows(".workers", "Celery beat")
