from django.core.files.uploadedfile import SimpleUploadedFile

from dedupsite.catalog.models import Upload
from dedupsite.jobs.workers.runner import work_until_idle
from tests.support.pages import address, words
from tests.support.uploads import counts, current, fresh, imported, kept

A, B, C = (f"https://example.com/{name}" for name in "abc")
REDIRECTS = f"from,to\n{A},{B}\n{B},{C}\n".encode()


def test_an_ambiguous_file_is_kept_and_imported_once_its_column_is_chosen(admin_client):
    file = SimpleUploadedFile("redirects.csv", REDIRECTS)
    page = admin_client.post(address("upload_add"), {"file": file, "collection": "c"}).url
    work_until_idle()
    assert "Correct the reading" in words(admin_client.get(page))
    reading = address("upload_reading", Upload.objects.get().pk)
    assert f"from to {A} {B} {B} {C}" in words(admin_client.get(reading))
    assert f"Compared as 2 {B} {B} 3 {C} {C}" in words(admin_client.get(reading, {"column": "to"}))
    admin_client.post(reading, {"column": "to"})
    work_until_idle()
    assert kept(current()) == [B, C]


def test_what_a_wrong_reading_stored_is_removed_first(admin_client):
    wrong = imported(REDIRECTS, column="from")
    later = imported([A])
    admin_client.post(address("upload_reading", wrong.pk), {"column": "to"})
    work_until_idle()
    assert sorted(kept(current())) == [A, B, C]
    assert [counts(fresh(upload)) for upload in (wrong, later)] == [(2, 0, 0), (1, 0, 0)]


def test_a_reading_that_cannot_work_removes_nothing(admin_client):
    upload = imported([A])
    page = admin_client.post(address("upload_reading", upload.pk), {"encoding": "no-such"})
    assert "no-such" in words(page)
    assert fresh(upload).finished_at


def test_the_preview_shows_a_last_line_that_has_no_line_end(admin_client):
    upload = imported(f"{A}\n{B}".encode())
    assert len(admin_client.get(address("upload_reading", upload.pk)).context["rows"]) == 2
