import gzip
from pathlib import Path

import pytest
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction

from dedupsite.catalog import sql
from dedupsite.catalog.collections import get_or_create_collection
from dedupsite.catalog.models import Host, Keyspace, Record, Repeat, Upload, Url
from dedupsite.jobs.control import retry
from dedupsite.jobs.execution import run_job
from tests.support.uploads import (
    counts,
    fresh,
    imported,
    kept,
    numbered,
    outcomes,
    queued,
    stopped_after_one_step,
)

pytestmark = pytest.mark.usefixtures("transactional_db")


def test_tomorrows_list_is_checked_against_todays():
    imported(["https://example.com/?a=1&b=2", "https://example.com/x"], name="today.txt")
    lines = ["https://example.com/?b=2&a=1", "mailto:a@b", "HTTPS://example.com/y"]
    upload = imported([*lines, "https://example.com/y"], name="tomorrow.txt")

    assert counts(upload) == (1, 2, 1)
    assert [
        (o.sighting.line, o.first and o.first[:2], o.reasons)
        for o in outcomes(upload.collection, upload)
    ] == [
        (1, ("today.txt", 1), ["parameter order"]),
        (2, None, ["the scheme is not http, https, ftp, ws or wss"]),
        (3, None, []),
        (4, ("tomorrow.txt", 3), ["scheme case"]),
    ]
    assert kept(upload.collection, upload) == ["HTTPS://example.com/y"]
    assert len(kept(upload.collection)) == 3


def test_text_comes_back_exactly_and_only_digests_decide_identity():
    tails = ["a", "A", "á", "😀", "😁", "'); DROP TABLE x; --", "\\'%s%(a)d", "中" * 10_000]
    urls = [f"https://example.com/{tail}" for tail in tails]
    assert kept(imported(urls).collection) == urls


def test_hosts_and_repeats_add_up_over_uploads():
    imported(["https://a.example/1", "https://a.example/1", "https://u@b.example:8443/"])
    imported(["https://A.example/1", "https://a.example/2"])
    hosts = Host.objects.order_by("name").values_list("name", "urls", "duplicates")
    assert list(hosts) == [("a.example", 2, 2), ("b.example", 1, 0)]
    assert list(Repeat.objects.values_list("place", "duplicates")) == [(1, 2)]


def test_collections_with_nearly_the_same_name_share_nothing():
    for name in ("cafe", "Cafe", "café", "咖啡"):
        assert counts(imported(["https://example.com/"], name)) == (1, 0, 0)


@pytest.mark.parametrize("name", ["", "a ", "a/b", "a\nb", "x" * 101, "\udcff"], ids=ascii)
def test_a_bad_collection_name_is_refused(name):
    with pytest.raises(ValidationError):
        get_or_create_collection(name)


def test_the_database_itself_refuses_a_fingerprint_twice():
    imported(["https://example.com/"])
    url = Url.objects.get()
    with pytest.raises(IntegrityError), transaction.atomic():
        sql.insert_urls(url.keyspace_id, [(2, url.fingerprint, 0)])


def test_a_cancelled_upload_is_partial_until_it_is_resumed():
    urls = numbered(15_000)
    upload = stopped_after_one_step([*urls, "javascript:;"])
    assert 0 < upload.records < len(urls)
    assert list(Upload.objects.partial()) == [upload]
    between = imported([urls[-1]])

    retry(upload.job)
    run_job(upload.job_id)
    assert counts(fresh(upload)) == (len(urls) - 1, 1, 1)
    assert kept(upload.collection, upload) == urls[:-1]
    assert kept(upload.collection, between) == urls[-1:]
    assert not Upload.objects.partial()


def test_a_file_that_is_cut_short_fails_and_says_so():
    upload = imported(gzip.compress("\n".join(numbered(20_000)).encode())[:-100])
    assert (upload.job.state, upload.finished_at) == ("failed", None)
    assert "cut short" in upload.job.message


def test_a_batch_larger_than_one_statement_is_stored():
    upload = queued([])
    sql.insert_records(upload.collection_id, upload.pk, 1, range(600), ["'" * 32_000] * 600)
    assert Record.objects.count() == 600


def test_fingerprints_of_a_later_version_are_not_added_to():
    upload = queued(numbered(1))
    Keyspace.objects.update(rules_version=2)
    run_job(upload.job_id)
    assert fresh(upload).records == 0
    assert "newer version" in fresh(upload).job.message


@pytest.mark.parametrize(
    "lines", [numbered(15_000, start=1), numbered(3)], ids=["shifted", "short"]
)
def test_a_file_that_reads_differently_is_not_resumed(lines):
    upload = stopped_after_one_step(numbered(15_000))
    Path(upload.file.path).write_text("\n".join(lines).ljust(upload.size))
    retry(upload.job)
    run_job(upload.job_id)
    assert fresh(upload).records == upload.records
    assert "reads differently" in fresh(upload).job.message


def test_a_stored_file_that_has_lost_its_end_is_not_taken_for_whole():
    upload = queued(numbered(5))
    Path(upload.file.path).write_text("\n".join(numbered(4)))
    run_job(upload.job_id)
    assert (fresh(upload).records, fresh(upload).job.state) == (0, "failed")
    assert "lost its end" in fresh(upload).job.message
