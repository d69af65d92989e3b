"""The queue states page in Chromium, while real workers and Redis come and go."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction
from django.urls import reverse
from playwright.sync_api import expect
from redis import Redis

from dedupsite.catalog.collections import get_or_create_collection, lock_collection
from dedupsite.catalog.models import Upload
from dedupsite.stack.services import _listening, free_port
from tests.support.commands import dedupsite, sign_in, wait_for
from tests.support.schedules import ran, scheduled, work_without_pauses
from tests.support.uploads import queued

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
    page.goto(f"http://127.0.0.1:{port}{reverse('django_rq:home')}")
    shows("#content", "dedupsite")

    redis_server.ask_to_stop()
    redis_server.await_stop()
    page.reload()
    shows("#queues [role=status]", "Redis cannot be reached.")
    shows(".workers", "Celery beat")


@pytest.mark.parametrize("with_redis", [False, True])
def test_a_short_import_passes_bulk_work(processes, request, with_redis):
    url = request.getfixturevalue("redis_server").url if with_redis else ""
    if with_redis:
        processes.celery("worker", "--concurrency=1", "--without-mingle", REDIS_URL=url)
    rq = ["rqworker", "dedupsite", "--serializer=rq.serializers.JSONSerializer"]
    processes.start("dedupsite", *(rq if url else ["work"]), REDIS_URL=url)

    def queue_a_list(name):
        words = ("dedup", "-", f"--collection={name}", "--background")
        assert not dedupsite(*words, stdin="https://example.com/", REDIS_URL=url).returncode

    def reaches(name, state):
        with ThreadPoolExecutor(1) as pool:  # On a connection without the lock.
            uploads = Upload.objects.filter(collection__name=name, job__state=state)
            pool.submit(lambda: (wait_for(uploads.exists), connection.close())).result()

    collection = get_or_create_collection("slow")
    with transaction.atomic():
        lock_collection(collection.pk)
        queue_a_list("slow")
        reaches("slow", "running")
        queue_a_list("short")
        reaches("short", "done")
        reaches("slow", "running")


def test_rqs_page_of_a_worker_follows_its_own_breadcrumb(page, processes, redis_server, admin_user):
    admin_user.set_password("for this test")
    admin_user.save()
    port = free_port("127.0.0.1", 0)
    web = ("gunicorn", f"--bind=127.0.0.1:{port}", "--no-control-socket", "dedupsite.wsgi")
    for words in (web, ("dedupsite", "rqworker", "dedupsite", "--name=one")):
        processes.start(*words, REDIS_URL=redis_server.url)
    with Redis.from_url(redis_server.url) as redis:
        wait_for(lambda: _listening("127.0.0.1", port) and redis.exists("rq:worker:one"))
    sign_in(page, f"http://127.0.0.1:{port}/", "for this test")
    for key, shown in (("rq:worker:one", "PID"), ("one", "PID"), ("two", "worker has stopped")):
        page.goto(f"http://127.0.0.1:{port}{reverse('django_rq:worker_details', args=[0, key])}")
        expect(page.locator("body")).to_contain_text(shown)


def test_a_broken_import_and_export_are_cured_from_the_page(
    page, live_server, admin_user, settings, tmp_path
):
    admin_user.set_password("for this test")
    admin_user.save()
    settings.FILES_ROOT = tmp_path
    (tmp_path / "clean").write_text("in the folder's way")
    queued(b"name,link\na,https://example.com/\n", name="links.csv", column="address")
    assert ran(scheduled({"export": {"folder": "clean", "format": "text"}}))[0] == "failed"
    sign_in(page, live_server.url.replace("localhost", "127.0.0.1"), "for this test")

    def row(text):
        page.get_by_role("link", name="Queues").first.click()
        return page.locator(".jobs tr", has_text=text).first

    broken = row("links.csv")
    expect(page.locator("#queues [role=status]")).to_contain_text("1 job has failed")
    expect(broken).to_contain_text("Needs a choice")
    expect(broken).to_contain_text("links.csv · c")
    expect(broken.get_by_role("button", name="Retry")).to_have_count(0)
    broken.get_by_role("link", name="Correct the reading").click()
    page.locator("[name=column]").first.select_option("link")
    page.get_by_role("button", name="Show").click()
    page.get_by_role("button", name="Import it this way").click()
    page.wait_for_url("**/upload/*/")
    (tmp_path / "clean").unlink()
    with page.expect_navigation():
        row("nightly").get_by_role("button", name="Retry").click()
    work_without_pauses()
    assert (tmp_path / "clean" / "c.txt").read_text() == "https://example.com/\n"
    expect(row("nightly")).to_contain_text("Done")
    expect(page.locator("#queues")).not_to_contain_text("have failed")
    expect(page.locator(".jobs .state.failed")).to_have_count(0)


def test_a_schedule_offers_only_the_formats_of_what_it_exports(page, live_server, admin_user):
    admin_user.set_password("for this test")
    admin_user.save()
    site = live_server.url.replace("localhost", "127.0.0.1")
    sign_in(page, site, "for this test")
    page.goto(site + reverse("admin:jobs_schedule_add"))
    page.locator("[name=export]").check()
    offered = page.locator("[name=export-format] option:not([disabled])")
    expect(offered.filter(has_text="nginx")).to_have_count(0)
    page.locator("[name=export-what]").select_option("audit")
    expect(offered).to_have_count(1)
    expect(page.locator("[name=export-format]")).to_have_value("html")
