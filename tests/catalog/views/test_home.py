import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from dedupsite.catalog.models import Collection, Upload
from dedupsite.jobs.models import Job
from dedupsite.jobs.workers.runner import work_until_idle
from tests.support.pages import address, words
from tests.support.uploads import counts, imported, numbered, queued


def send(client, content, collection="c"):
    file = SimpleUploadedFile("list.txt", content)
    return client.post(address("upload_add"), {"file": file, "collection": collection})


def test_an_upload_is_saved_and_queued(admin_client):
    response = send(admin_client, b"https://example.com/\n", "新闻")
    upload = Upload.objects.get()
    assert response.url == upload.get_absolute_url()
    assert (upload.collection.name, upload.job.state, upload.user.username) == (
        "新闻",
        "waiting",
        "admin",
    )


@pytest.mark.parametrize(
    ("content", "collection", "cause"),
    [
        (b"", "c", "list.txt: the file is empty"),
        (bytes(range(256)), "c", "list.txt: the file is binary"),
        (b"https://example.com/\n" * 9999, "c", "over the upload limit of 1.0 KB"),
        (b"https://example.com/\n", "a/b", "cannot hold a slash"),
    ],
    ids=["empty", "binary", "large", "name"],
)
def test_a_refused_upload_says_why_and_stores_nothing(
    admin_client, settings, content, collection, cause
):
    settings.MAX_UPLOAD_BYTES = 1024
    response = send(admin_client, content, collection)
    assert response.status_code == 400
    assert cause in words(response)
    assert not Collection.objects.exists()


def test_the_example_shows_all_three_outcomes(admin_client):
    admin_client.post(address("upload_example"))
    work_until_idle()
    assert counts(Upload.objects.get()) == (22, 12, 3)


def test_the_dashboard_shows_the_mode_progress_and_totals(admin_client):
    imported(numbered(1200) + numbered(34))
    running = queued(numbered(1), name="big.txt")
    Upload.objects.filter(pk=running.pk).update(new=5000)
    Job.objects.filter(pk=running.job_id).update(state="running", done=1, total=10, seconds=10)
    page = words(admin_client.get("/", follow=True))
    assert "and the built-in runner" in page
    assert "big.txt c Running 500 records/s, 1 min 30 s left Cancel" in page
    assert "c 2 6,234 6,200 34 0" in page


def test_several_files_and_pasted_text_are_imported_in_order(admin_client):
    files = [SimpleUploadedFile(f"{n}.txt", "\n".join(numbered(n)).encode()) for n in (1, 2)]
    form = {"file": files, "text": "\r\n".join(numbered(3)), "collection": "c"}
    page = admin_client.post(address("upload_add"), form)
    assert page.url == Upload.objects.first().collection.get_absolute_url()
    assert Job.objects.due().count() == 1
    work_until_idle()
    results = [(upload.name, *counts(upload)) for upload in Upload.objects.order_by("pk")]
    assert results == [("1.txt", 1, 0, 0), ("2.txt", 1, 1, 0), ("pasted.txt", 1, 2, 0)]
