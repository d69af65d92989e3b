import pytest
from django.db.models.functions import Now
from django.urls import reverse

from dedupsite.catalog.collections import get_or_create_collection
from dedupsite.catalog.uploads.remove import start_withdrawal
from dedupsite.jobs.control import cancel, enqueue, retry
from dedupsite.jobs.models import Job
from dedupsite.jobs.monitoring.rows import job_rows, open_failures
from tests.support.pages import words
from tests.support.schedules import work_without_pauses
from tests.support.uploads import queued

pytestmark = pytest.mark.usefixtures("transactional_db")


def ended(kind, arguments, state="failed", subject="s", message=""):
    job = enqueue(kind, subject, arguments)
    Job.objects.filter(pk=job.pk).update(state=state, message=message, finished_at=Now())
    return job


def failures():
    return [row.job for row in open_failures()]


def test_a_failure_counts_until_it_is_dismissed_removed_or_done_since(admin_client):
    one, other = ({"collection_id": get_or_create_collection(name).pk} for name in "ab")
    cured, stays, gone = (ended("cluster", own) for own in (one, other, {"collection_id": 0}))
    deletion = ended("delete collection", gone.arguments)
    assert failures() == [deletion, stays, cured]
    ended("cluster", one, "done")
    admin_client.post(reverse("admin:jobs_job_dismiss", args=[deletion.pk]))
    assert failures() == [stays]
    assert retry(deletion)
    Job.objects.filter(pk=deletion.pk).update(state="failed")
    assert failures() == [deletion, stays]

    upload = queued(b"a,b\n1,2\n", name="x.csv", column="none")
    work_without_pauses()
    assert failures()[0] == upload.job
    start_withdrawal(upload)
    assert upload.job not in failures()


def test_no_page_of_jobs_shows_a_password(admin_client):
    url = "https://user:secret@example.com/"
    job = ended("other", {}, subject=url, message=f"cannot read {url}")
    for name, *arguments in (["queues"], ["changelist"], ["change", job.pk]):
        page = admin_client.get(reverse(f"admin:jobs_job_{name}", args=arguments))
        assert "***@example.com" in page.text
        assert "secret" not in page.text


def test_a_waiting_job_names_the_one_ahead_of_it(admin_client):
    ended("cluster", {}, "running", subject="large")
    upload = queued(b"https://example.com/\n")
    for address in (reverse("admin:jobs_job_queues"), upload.get_absolute_url()):
        assert "Ahead of it: Cluster large" in words(admin_client.get(address))


def test_a_cancelled_job_stays_on_the_page_however_many_others_end():
    job = enqueue("cluster", "old", {})
    cancel(job)
    for _ in range(20):
        ended("cluster", {}, "done")
    assert job_rows([])[0].job == job


def test_the_page_does_not_link_to_rqs_own(admin_client, settings, redis):
    settings.REDIS_URL = redis.url
    page = admin_client.get(reverse("admin:jobs_job_queues"))
    assert "In RQ's queue" in words(page)
    assert reverse("django_rq:home") not in page.text
