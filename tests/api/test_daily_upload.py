from datetime import timedelta

from django.db.models import F

from dedupsite.catalog.models import Upload
from dedupsite.catalog.uploads.remove import start_withdrawal
from dedupsite.jobs.execution import run_job
from tests.support.pages import address, words
from tests.support.uploads import analyze, counts, current, kept, numbered, outcomes


def test_a_days_calls_share_one_finished_upload(api):
    api.check([])
    assert not Upload.objects.exists()
    api.check(numbered(2))
    api.check(numbered(3))
    upload = Upload.objects.get()
    assert (counts(upload), upload.is_partial, upload.spans.count()) == ((3, 2, 0), False, 1)
    assert not Upload.objects.partial().exists()
    assert [outcome.sighting.line for outcome in outcomes(current())] == [1, 2, 3, 4, 5]
    Upload.objects.update(day=F("day") - timedelta(days=1))
    api.check(numbered(4))
    assert counts(Upload.objects.latest("pk")) == (1, 3, 0)


def test_its_pages_work_without_a_file_or_a_job(api, admin_client):
    api.check([*numbered(2), "?"])
    pk = Upload.objects.get().pk
    assert "came through the API on this day" in words(
        admin_client.get(address("upload_change", pk))
    )
    for name in ("reading", "cancel", "retry"):
        assert admin_client.post(address(f"upload_{name}", pk)).status_code == 302
    download = admin_client.get(address("upload_download", pk))
    assert download.getvalue().decode().split() == numbered(2)
    analyze()
    form = {"what": "report", "format": "csv", "upload": pk}
    report = admin_client.post(address("collection_exports", current().pk), form)
    assert len(report.getvalue().splitlines()) == 4
    assert not Upload.objects.get().withdrawing


def test_calls_during_its_removal_go_to_another_upload_and_stay(api):
    api.check(numbered(3))
    job = start_withdrawal(Upload.objects.get())
    assert api.statuses(numbered(2, start=2)) == ["duplicate", "new"]
    run_job(job.pk)
    assert counts(Upload.objects.get()) == (2, 0, 0)
    assert kept(current()) == numbered(2, start=2)
    assert api.statuses(numbered(3)) == ["new", "new", "duplicate"]
