import pytest

from dedupsite.catalog.models import Keyspace, Url
from dedupsite.catalog.records.forget import forget_url
from dedupsite.catalog.rules.change import start_rekey
from dedupsite.catalog.uploads.remove import start_withdrawal
from dedupsite.jobs.control import cancel, retry
from dedupsite.jobs.execution import Postponed, run_job
from dedupsite.jobs.workers.runner import work_until_idle
from filters.rules import Rules
from tests.support.uploads import counts, current, fresh, imported, kept, numbered, queued

pytestmark = pytest.mark.usefixtures("transactional_db")
PAIR = ["https://example.com/a", "https://example.com/a?utm_source=x"]
TRACKERS = Rules.of("trackers")


def test_uploads_wait_for_a_rekey_and_then_go_by_the_new_rules():
    collection = imported(PAIR).collection
    job = start_rekey(collection.pk, TRACKERS)
    upload = imported(["https://example.com/a?gclid=1"])
    assert (upload.records, upload.job.state, upload.job.attempts) == (0, "waiting", 0)
    assert "change of rules" in upload.job.message
    for change in (
        lambda: forget_url(collection.pk, 1),
        lambda: start_rekey(collection.pk, Rules()),
    ):
        with pytest.raises(Postponed):
            change()
    run_job(job.pk)
    work_until_idle()
    assert counts(fresh(upload)) == (0, 1, 0)


def test_nobody_sees_a_half_rekeyed_collection():
    collection = imported(PAIR + numbered(6000)).collection
    seen = []
    run_job(
        start_rekey(collection.pk, TRACKERS).pk,
        lambda _: seen.append((current().new, len(kept(current())))),
    )
    assert seen == [(6002, 6002), (6002, 6002), (6001, 6001)]


@pytest.mark.slow
def test_an_import_that_a_rekey_overtakes_goes_on_under_the_new_rules():
    upload = queued([PAIR[0], *numbered(12_000), PAIR[1]])
    run_job(upload.job_id, lambda _: run_job(start_rekey(upload.collection_id, TRACKERS).pk))
    work_until_idle()
    assert counts(fresh(upload)) == (12_001, 1, 0)


def test_a_cancelled_rekey_leaves_the_old_rules_and_blocks_nothing():
    collection = imported(PAIR).collection
    job = start_rekey(collection.pk, TRACKERS)
    run_job(job.pk, after_step=cancel)
    assert counts(imported(["https://example.com/a?gclid=1"])) == (1, 0, 0)
    retry(job)
    work_until_idle()
    job.refresh_from_db()
    assert "apply the rules again" in job.message
    assert (current().rules, Keyspace.objects.count()) == (Rules(), 1)
    assert Url.objects.count() == 3


def test_a_forgotten_url_is_new_again_stays_in_its_totals_and_is_skipped_by_a_rekey():
    first = imported([PAIR[0], PAIR[0], "https://example.com/b"])
    assert forget_url(first.collection_id, 2)
    assert not forget_url(first.collection_id, 1)
    assert kept(current()) == ["https://example.com/b"]
    second = imported(PAIR[::-1])
    assert counts(second) == (2, 0, 0)
    start_rekey(first.collection_id, TRACKERS)
    work_until_idle()
    assert [counts(fresh(upload)) for upload in (first, second)] == [(2, 1, 0), (1, 1, 0)]
    assert list(Url.objects.order_by("place").values_list("place", flat=True)) == [3, 4]
    assert kept(current()) == ["https://example.com/b", PAIR[0]]  # The better spelling.
    assert current().kept == 2


def test_an_upload_removed_during_its_import_leaves_nothing():
    upload = queued(numbered(12_000))
    run_job(upload.job_id, lambda _: start_withdrawal(upload))
    retry(upload.job)
    work_until_idle()
    assert (current().records, kept(current())) == (0, [])
    assert imported(numbered(5)).new == 5
