"""A decision is about what its page showed, whichever cluster a change came through."""

import pytest
from django.contrib.auth.models import User
from django.urls import reverse

from dedupsite.jobs.execution import run_job
from dedupsite.jobs.models import Job
from dedupsite.jobs.workers.runner import work_until_idle
from dedupsite.review.decisions.undo import undo
from dedupsite.review.decisions.versions import Refused
from dedupsite.review.models import Action, Cluster
from dedupsite.review.queue.filters import current_clustering
from tests.support.api import Caller, failure
from tests.support.pages import words
from tests.support.review import clustered, decided, decided_in_bulk, kept_paths, queue, settle
from tests.support.uploads import current

pytestmark = pytest.mark.usefixtures("transactional_db")
ITEMS = [f"/item/{n}?c={colour}" for n in (1, 2) for colour in ("red", "blue")]
SEARCHES = [f"/{page}?q={n}" for page in "abc" for n in range(4)]


def post(client, name, *arguments, **form):
    address = reverse(f"admin:review_cluster_{name}", args=[current().pk, *arguments])
    return words(client.post(address, {"choice": "one", **form}, follow=True))


def test_keep_all_on_an_overlapping_cluster_outdates_the_page(admin_client, admin_user):
    clustered(ITEMS)
    ann, api = User.objects.create(username="ann"), Caller(admin_user)
    for _ in range(2):  # The second changes none of the template's counts.
        seen = queue(kind="template")[0]
        number = decided(queue(kind="params")[0], Action.KEEP_ALL, user=ann).pk
        change = f"ann decided about some of its members: “Keep all” (decision {number})."
        body = {"version": seen.version, "action": "keep"}
        status, detail = failure(api.post(f"/collections/c/clusters/{seen.pk}/decide", body))
        assert (status, change in detail) == (409, True)
        assert change in post(admin_client, "decide", seen.pk, version=seen.version)
    assert kept_paths() == ITEMS
    decided(queue(kind="template")[0])
    assert kept_paths() == ITEMS[:1]


def test_an_undo_outdates_the_page_and_a_decision_elsewhere_does_not():
    clustered([*ITEMS, *SEARCHES[:2]])
    decision = decided(next(c for c in queue(kind="params") if "item" in c.pattern))
    seen = queue(kind="template")[0]
    undo(decision, None)
    with pytest.raises(Refused, match=r"was undone\. It keeps 4, and kept 3"):
        decided(seen)
    seen = queue(kind="template")[0]
    decided(next(c for c in queue(kind="params") if "item" not in c.pattern))
    assert decided(seen).pk


def test_a_change_that_the_row_has_not_caught_up_with_counts_too(admin_client):
    clustered(ITEMS)
    seen, version = queue(kind="template")[0], current_clustering(current()).version
    address = reverse("admin:review_cluster_bulk", args=[current().pk])
    admin_client.post(f"{address}?kind=params", {"choice": "all", "version": version})
    run_job(Job.objects.get(kind="decide").pk)
    assert Cluster.objects.get(pk=seen.pk).version == seen.version
    with pytest.raises(Refused, match="Keep all"):
        decided(seen)


def test_decide_them_all_is_refused_after_an_undo(admin_client):
    clustered(SEARCHES)
    decisions = [decided(cluster) for cluster in queue()[:2]]
    version = current_clustering(current()).version
    for decision in decisions:
        undo(decision, None)
    assert "Decisions made since: 0. Undone since: 2." in post(
        admin_client, "bulk", version=version
    )
    settle()
    assert kept_paths() == SEARCHES


def test_an_undo_before_its_job_has_run_stops_decide_them_all():
    clustered(SEARCHES)
    earlier = decided(queue()[0])
    bulk = decided_in_bulk()
    undo(earlier, None)
    work_until_idle()
    assert "undone meanwhile" in Job.objects.get(pk=bulk.job_id).message
    assert kept_paths() == SEARCHES


def test_decide_them_all_waits_for_the_queue_to_catch_up():
    clustered([*SEARCHES, *ITEMS])
    bulk = decided_in_bulk(least=4, kind="params")
    settle()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("dedupsite.review.decisions.undo.AT_ONCE", 1)
        undo(bulk, None)
    with pytest.raises(Refused, match="being brought up to date"):
        decided_in_bulk()
