import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from dedupsite.catalog.models import Upload
from dedupsite.jobs.workers.runner import work_until_idle
from tests.support.pages import address, signed_in, submitted, words
from tests.support.uploads import counts, current, fresh, imported, kept

A, B, C = (f"https://example.com/{name}" for name in "abc")
REDIRECTS = f"from,to\n{A},{B}\n{B},{C}\n".encode()


def test_an_ambiguous_file_is_kept_and_imported_once_its_column_is_chosen(admin_client):
    file = SimpleUploadedFile("redirects.csv", REDIRECTS)
    page = admin_client.post(address("upload_add"), {"file": file, "collection": "c"}).url
    work_until_idle()
    asked = admin_client.get(page)
    assert f"from to {A} {B} {B} {C}" in words(asked)
    assert ("Needs a choice" in words(asked), "Failed" in words(asked)) == (True, False)
    queues = words(admin_client.get(reverse("admin:jobs_job_queues")))
    assert ("Needs a choice" in queues, "has failed" in queues) == (True, False)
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


@pytest.mark.parametrize("name", ["upload_change", "upload_reading"])
def test_the_column_in_the_box_is_imported_without_being_shown_first(admin_client, name):
    page = admin_client.get(address(name, imported(REDIRECTS).pk))
    form = page.text.partition('<form id="reading"')[2].partition("</form>")[0]
    assert form.count('name="column"') == form.count('<select name="column"') == 1
    assert "Import it this way" in form
    assert "errornote" not in page.text
    assert "Correct the reading" not in words(page)
    submitted(admin_client, page, "reading", column="to")
    work_until_idle()
    assert kept(current()) == [B, C]


def test_showing_keeps_the_boxes_and_imports_nothing(admin_client):
    upload = imported(REDIRECTS, column="from")
    typed = {"column": "to", "encoding": "utf-8"}
    page = admin_client.post(address("upload_reading", upload.pk) + "?show=1", typed, follow=True)
    assert {name: page.context["form"][name].value() for name in typed} == typed
    assert fresh(upload).job_id == upload.job_id


@pytest.mark.parametrize("role", ["Viewer", "Reviewer", "Operator"])
def test_every_role_can_try_a_column_and_only_an_operator_imports(client, role):
    reading = address("upload_reading", imported(REDIRECTS).pk)
    page = signed_in(client, role).get(reading, {"column": "to"})
    assert f"Compared as 2 {B}" in words(page)
    assert ("Import it this way" in words(page)) == (role == "Operator")
    assert client.post(reading, {"column": "to"}).status_code == (
        302 if role == "Operator" else 403
    )


def test_a_damaged_file_is_a_failure_and_no_question(admin_client):
    page = words(admin_client.get(imported(b"\x1f\x8b\x08").get_absolute_url()))
    assert ("Failed" in page, "Needs a choice" in page) == (True, False)
