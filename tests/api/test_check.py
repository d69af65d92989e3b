from datetime import timedelta

import pytest
from django.utils import timezone

from dedupsite.api.models import Answer
from dedupsite.api.routes import check
from dedupsite.catalog.collections import get_or_create_collection
from dedupsite.catalog.deletion import start_deletion
from dedupsite.catalog.rules.change import start_rekey
from dedupsite.jobs.execution import run_job
from dedupsite.jobs.models import Job
from filters.rules import Rules
from tests.support.api import Caller, failure, user_with
from tests.support.review import patterns, settle
from tests.support.uploads import counts, current, imported, kept

A, B, C = (f"https://example.com/{name}" for name in "abc")


@pytest.mark.parametrize("record", [True, False])
def test_answers_come_in_order_with_the_callers_own_text(api, record):
    imported([A])
    urls = ["HTTPS://example.com/a#x", " example.com/b ", f"\ufeff{B}\xa0", "mailto:a@b"]
    assert api.check(urls, record=record).json()["results"] == [
        {"url": urls[0], "status": "duplicate", "canonical": A},
        {"url": urls[1], "status": "new", "canonical": B},
        {"url": urls[2], "status": "duplicate", "canonical": B},
        {
            "url": "mailto:a@b",
            "status": "rejected",
            "canonical": None,
            "reason": "the scheme is not http, https, ftp, ws or wss",
        },
    ]
    assert counts(current()) == ((2, 2, 1) if record else (1, 0, 0))
    assert imported([B]).duplicate == record


def test_unusable_urls_are_rejected_records(api):
    urls = [f"{A}\0", f"{A}\ud800", A + "x" * 40_000, "", f"{A}\n{B}"]
    results = api.check(urls, key="k").json()["results"]
    assert [result["url"] for result in results] == urls
    assert [result["reason"] for result in results] == [
        "contains a NUL byte",
        "not valid UTF-8",
        "longer than 32 KiB",
        "the URL is empty",
        "contains a line break",
    ]
    assert counts(current()) == (0, 0, 5)


def test_ten_thousand_long_urls_fit_and_one_more_does_not(api):
    urls = [f"{A}/{'x' * 300}{number}" for number in range(10_001)]
    status, detail = failure(api.check(urls))
    assert (status, "at most 10000 items" in detail) == (422, True)
    assert api.statuses(urls[1:]) == ["new"] * 10_000


def test_bad_requests_name_their_cause_and_record_nothing(api, monkeypatch):
    assert failure(api.check([A], collection="x")) == (404, "there is no collection 'x'")
    assert failure(api.check([A, 1])) == (422, "urls.1: Input should be a valid string")
    assert failure(api.check([A], recrod=False)) == (422, "recrod: Extra inputs are not permitted")
    assert api.post("/collections/c/check", "{").status_code == 400
    assert api.post("/collections/c/check", "[" * 100_000).status_code == 400
    assert api.post("/collections/c/check", '{"urls": [], "\\ud800": 1}').status_code == 422
    monkeypatch.setattr(check, "MAX_BODY_BYTES", 10)
    assert api.check([A]).status_code == 413
    assert not current().uploads.exists()


def test_looking_needs_no_permission_to_upload(api):
    viewer = Caller(user_with("view_collection", "view_record"))
    assert viewer.statuses([A], record=False) == ["new"]
    status, detail = failure(viewer.check([A]))
    assert (status, "catalog.add_upload" in detail) == (403, True)


def test_a_retry_gets_the_first_answer_and_records_nothing(api):
    urls = [A, A, "?", B]
    first = api.check(urls, key="k").json()
    assert api.check(urls, key="k").json() == first
    assert counts(current()) == (2, 1, 1)
    status, detail = failure(api.check([C], key="k"))
    assert (status, "Idempotency-Key" in detail) == (422, True)


def test_a_key_belongs_to_one_user_and_one_collection(api):
    api.check([A], key="k")
    get_or_create_collection("d")
    assert api.statuses([B], key="k", collection="d") == ["new"]
    assert Caller(user_with(is_superuser=True)).statuses([A], key="k") == ["duplicate"]
    assert Caller(api.user).statuses([A], key="k") == ["new"]


def test_old_keys_expire_and_are_cleared_by_later_calls(api):
    api.check([A], key="k")
    api.check([B], key="other")
    Answer.objects.update(created_at=timezone.now() - timedelta(days=7, minutes=1))
    assert api.statuses([A], key="k") == ["duplicate"]
    assert Answer.objects.count() == 1


def test_records_are_rolled_back_if_their_answer_cannot_be_kept(api, monkeypatch):
    monkeypatch.setattr(Answer, "save", lambda *_, **__: 1 / 0)
    assert api.check([A], key="k").status_code == 500
    assert kept(current()) == []


def test_a_rekey_holds_up_recording_but_not_looking_or_retries(api):
    tracked = [f"{A}?utm_source=x"]
    first = api.check(tracked, key="k").json()
    job = start_rekey(current().pk, Rules.of("aggressive"))
    refused = api.check([B])
    assert (refused.status_code, refused["Retry-After"]) == (503, "5")
    assert api.statuses([A], record=False) == ["new"]
    assert api.check(tracked, key="k").json() == first
    run_job(job.pk)
    assert api.check(tracked, key="k").json() == first
    assert api.statuses([A]) == ["duplicate"]


def test_the_analysis_follows_at_a_pace_unless_something_else_asks_for_it(api):
    runs = Job.objects.filter(kind="analyze")
    api.check([f"{A}?p=1", f"{A}?p=2"])
    api.check([C])
    settle()
    assert (runs.count(), len(patterns())) == (1, 1)
    api.check([f"{B}?p=1"])
    api.check([f"{B}?p=2"])
    assert (runs.count(), runs.due().count()) == (2, 0)
    imported([C])
    assert (runs.count(), runs.due().count()) == (2, 1)
    settle()
    assert len(patterns()) == 2


def test_deleting_a_collection_takes_its_answers_along(api):
    api.check([A], key="k")
    start_deletion(current())
    assert api.check([A], key="k").status_code == 404
    for job in Job.objects.filter(kind="delete collection"):
        run_job(job.pk)
    assert not Answer.objects.exists()
