import pytest

from dedupsite.catalog.models import Export
from dedupsite.catalog.views import exports
from dedupsite.jobs.workers.runner import work_until_idle
from tests.support.pages import address, body, words
from tests.support.uploads import imported, numbered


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
