import pytest
from django.apps import apps

from dedupsite.catalog.deletion import start_deletion
from dedupsite.catalog.records.stream import ExportFailed, kept_urls
from dedupsite.jobs.workers.runner import work_until_idle
from tests.support.uploads import analyzed, counts, imported, kept, numbered, queued

pytestmark = pytest.mark.usefixtures("transactional_db")


def row_counts():
    return {model: model.objects.count() for model in apps.get_app_config("catalog").get_models()}


def test_deleting_takes_all_of_one_collection_and_nothing_of_another():
    other = analyzed([*numbered(3), *numbered(1), "about:blank"], "other")
    before = row_counts()
    analyzed([*numbered(2), f"{numbered(1)[0]}?utm_source=x"])
    upload = imported([*numbered(11_000), *numbered(5), "about:blank"])
    waiting = queued(numbered(3))
    start_deletion(upload.collection)
    work_until_idle()
    assert row_counts() == before
    assert kept(other.collection) == numbered(3)
    stored = [u.file.storage.exists(u.file.name) for u in (other, upload, waiting)]
    assert stored == [True, False, False]


def test_the_name_is_free_at_once():
    start_deletion(imported(numbered(3)).collection)
    assert counts(imported(numbered(3))) == (3, 0, 0)


def test_an_export_that_a_deletion_overtakes_does_not_pass_as_whole():
    collection = imported(numbered(3000)).collection
    pieces = kept_urls(collection)
    next(pieces)
    start_deletion(collection)
    work_until_idle()
    with pytest.raises(ExportFailed):
        list(pieces)
