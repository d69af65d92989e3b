"""Outlines of version 1 are rebuilt from whatever was kept."""

import pytest

from dedupsite.catalog.models import Response, Upload
from dedupsite.catalog.records.documents import compressed
from dedupsite.catalog.records.responses import responses_at
from tests.support.crawls import PROSE, fetch, rows, warc
from tests.support.uploads import analyze, imported

pytestmark = pytest.mark.usefixtures("transactional_db")


@pytest.mark.parametrize(
    ("content", "lost", "rebuilt"),
    [
        (warc([fetch("/a")]), False, True),
        (warc([fetch("/a")]), True, False),
        (rows(("/a", {"html": PROSE})), True, True),
        (rows(("/a", {"text": "Stoneware, glazed by hand."})), True, True),
    ],
    ids=["file", "nothing", "html column", "text column"],
)
def test_an_old_outline_gives_way_only_to_a_new_one(content, lost, rebuilt):
    upload = imported(content)
    (imported_response,) = responses_at(upload.collection_id, [1]).values()
    Response.objects.update(version=1, outline=compressed("\nab12\tThe old words"))
    Upload.objects.update(lacks_responses=True)
    if lost:
        upload.file.storage.delete(upload.file.name)
    analyze()
    (response,) = responses_at(upload.collection_id, [1]).values()
    assert response._replace(outline=imported_response.outline) == imported_response
    assert (response == imported_response) == rebuilt
    assert ("The old words" in response.outline) != rebuilt
    assert not Upload.objects.get().lacks_responses
