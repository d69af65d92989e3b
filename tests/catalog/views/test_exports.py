from zipfile import ZipFile

import pytest

from dedupsite.catalog.models import Export
from dedupsite.catalog.views import exports
from dedupsite.jobs.workers.runner import work_until_idle
from tests.support.api import Caller
from tests.support.pages import address, body, started, words
from tests.support.uploads import imported, numbered, queued


def test_a_small_export_of_one_upload_is_sent_at_once(admin_client):
    imported(numbered(2))
    upload = imported(numbered(3))
    form = {"what": "duplicates", "format": "text", "upload": upload.pk}
    response = admin_client.post(address("collection_exports", upload.collection_id), form)
    assert body(response).splitlines() == numbered(2)
    assert "list-duplicates.txt" in response["Content-Disposition"]


@pytest.mark.parametrize("format_name", ["text", "csv"])
def test_a_large_export_is_offered_only_when_whole(admin_client, monkeypatch, format_name):
    monkeypatch.setattr(exports, "SMALL", 2)
    pk = imported(numbered(3)).collection_id
    form = {"what": "kept", "format": format_name}
    assert "Waiting" in words(
        admin_client.post(address("collection_exports", pk), form, follow=True)
    )
    download = address("collection_export", pk, Export.objects.get().pk)
    assert admin_client.get(download).status_code == 404

    work_until_idle()
    assert download in admin_client.get(address("collection_exports", pk)).text
    assert body(admin_client.get(download)).splitlines()[-3:] == numbered(3)
    file = Export.objects.get().file
    admin_client.post(f"{download}delete/")
    assert not file.storage.exists(file.name)


def test_a_sitemap_is_listed_with_its_summary_and_several_files_are_zipped(admin_client):
    rows = ["https://a.example/,200", "https://a.example/x,500", "https://b.example/,200"]
    page = address("collection_exports", imported(["url,status", *rows]).collection_id)
    admin_client.post(page, {"what": "kept", "format": "sitemap"})
    work_until_idle()
    assert "2 of 3; 1 left out: a status other than 200" in words(admin_client.get(page))
    export = Export.objects.get()
    assert export.name.endswith("-kept.zip")
    assert ZipFile(export.file).namelist() == ["sitemap.xml", "sitemap-b.example_https.xml"]


def test_an_export_that_waits_for_an_import_starts_by_itself(admin_client, admin_user):
    upload = queued(numbered(3))
    form = {"what": "distinct", "format": "text", "upload": upload.pk}
    waiting = admin_client.post(address("collection_exports", upload.collection_id), form).url
    assert started(admin_client, admin_client.get(waiting)) is None
    asked = Caller(admin_user).post("/collections/c/exports", form)
    assert (asked.status_code, asked.json()["partial"]) == (202, False)
    work_until_idle()
    assert body(started(admin_client, admin_client.get(waiting))).split() == numbered(3)
    assert started(admin_client, admin_client.get(waiting.partition("?")[0])) is None
