import json
from importlib import import_module

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import connection

from dedupsite.catalog.deletion import start_deletion
from dedupsite.catalog.records.entries import entries_at
from dedupsite.catalog.records.forget import forget_url
from dedupsite.catalog.rules.change import start_rekey
from dedupsite.catalog.uploads.remove import start_withdrawal
from dedupsite.jobs.execution import run_job
from dedupsite.readers import ReadOptions
from dedupsite.review import run as clustering
from dedupsite.review.decisions.undo import undo
from dedupsite.review.decisions.versions import Refused
from dedupsite.review.models import Action, Cluster, Clustering, Decision, Review
from dedupsite.review.settings import change_settings
from filters.rules import Rules
from tests.support.review import (
    SITE,
    clustered,
    decided,
    decided_in_bulk,
    kept_paths,
    patterns,
    queue,
    settle,
)
from tests.support.uploads import current, imported, kept

pytestmark = pytest.mark.usefixtures("transactional_db")
SEARCH = ["/s", "/s?q=1", "/s?q=2", "/s?q=3"]
ITEMS = ["/item/1?c=a", "/item/2?c=a", "/item/2?c=b"]
WITHOUT_REF = Rules.of("safe", parameters=["ref"])


@pytest.mark.parametrize(
    ("fields", "left"),
    [
        ({}, ["/s?q=1"]),
        ({"keep": 2}, ["/s", "/s?q=1"]),
        ({"place": 4}, ["/s?q=3"]),
        ({"action": Action.KEEP_ALL}, SEARCH),
    ],
)
def test_a_decision_settles_its_cluster_and_can_be_undone(fields, left):
    clustered(SEARCH)
    decision = decided(queue()[0], **fields)
    assert (kept_paths(), current().kept, patterns()) == (left, len(left), [])
    undo(decision, None)
    assert (kept_paths(), current().kept, patterns()) == (SEARCH, 4, ["/s?q"])


def test_a_member_taken_out_stays_out_and_kept():
    clustered(SEARCH)
    taking_out = decided(queue()[0], Action.TAKE_OUT, place=2)
    assert (queue()[0].size, queue()[0].representative) == (3, 3)
    change_settings(current(), significant=["other"])
    settle()
    decided(queue()[0])
    assert kept_paths() == ["/s?q=1", "/s?q=2"]
    undo(taking_out, None)
    assert queue()[0].kept == 2


def test_the_second_person_is_told():
    clustered(SEARCH)
    seen = queue()[0]
    decided(seen, user=User.objects.create(username="first"))
    with pytest.raises(Refused, match="first has decided"):
        decided(seen, Action.KEEP_ALL)


def test_a_decision_about_members_that_were_not_shown_is_refused():
    clustered(SEARCH)
    seen = queue()[0]
    clustered(["/s?q=4", "/other"])
    with pytest.raises(Refused, match="has changed"):
        decided(seen)
    with pytest.raises(Refused, match="not one of"):
        decided(queue()[0], place=6)


def test_nobody_is_asked_about_the_same_members_twice():
    file = "/file/" + "9f3c" * 8
    clustered([*ITEMS, "/p/7", "/p/7?ref=x", file, file.replace("c", "C")])
    assert sorted(patterns()) == ["/file/{id}", "/item/2?c", "/item/{id}?c", "/p/7?ref"]
    assert sorted(patterns(kind="template")) == ["/file/{id}", "/item/{id}?c", "/p/{id}?ref"]
    assert patterns(kind="variant") == [file]
    decided(queue(kind="variant")[0], Action.KEEP_ALL)
    assert sorted(patterns(kind="template")) == ["/item/{id}?c", "/p/{id}?ref"]
    for _ in range(2):
        decided(queue(kind="template")[0], Action.KEEP_ALL)
    assert [patterns(kind=kind) for kind in ("params", "template", "variant")] == [[], [], []]


@pytest.mark.parametrize("standing", [False, True])
def test_new_members_stay_kept_and_reopen_the_cluster_unless_a_policy_stands(standing):
    clustered(SEARCH)
    decision = decided(queue()[0], standing=standing)
    clustered(["/s?q=4"])
    assert kept_paths() == ["/s?q=1"] + ["/s?q=4"] * (not standing)
    assert patterns() == ["/s?q"] * (not standing)
    undo(decision, None)
    clustered(["/s?q=5"])
    assert len(kept_paths()) == 6


@pytest.mark.parametrize(
    ("kind", "paths"),
    [
        ("params", ["/p/7?ref=a", "/p/7", "/p/7?ref=b"]),
        ("template", ["/p/7?ref=a", "/p/7", "/p/8?ref=b"]),
        ("variant", ["/p/7", "/p/7/", "/P/7"]),
    ],
)
def test_a_policy_of_any_kind_decides_later_members(kind, paths):
    clustered(paths[:2])
    decision = decided(queue(kind=kind)[0], standing=True)
    clustered(paths[2:])
    assert kept_paths() == paths[:1]
    assert entries_at(current(), [3])[0].dropped_by == decision.pk


@pytest.mark.parametrize(
    ("action", "place", "fields"),
    [
        (Action.KEEP, None, {"keep": 0}),
        (Action.KEEP, None, {"keep": 1001}),
        (Action.KEEP, 2, {"keep": 2}),
        (Action.KEEP_ALL, 2, {}),
        (Action.TAKE_OUT, None, {}),
        (Action.TAKE_OUT, 2, {"standing": True}),
    ],
)
def test_an_invalid_decision_is_refused_whoever_asks(action, place, fields):
    clustered(SEARCH)
    with pytest.raises(ValidationError):
        decided(queue()[0], action, place, **fields)
    assert (kept_paths(), Decision.objects.count()) == (SEARCH, 0)


def test_when_a_stand_in_is_dropped_its_own_takes_over():
    clustered(ITEMS)
    decided(queue(kind="params")[0])
    wider = decided(queue()[0])
    assert entries_at(current(), [3])[0].stand_in.place == 1
    undo(wider, None)
    assert entries_at(current(), [3])[0].stand_in.place == 2
    decided(queue()[0])
    forget_url(current().pk, 2)
    assert entries_at(current(), [3])[0].stand_in.place == 1


@pytest.mark.parametrize(
    "lose", [lambda upload: forget_url(upload.collection_id, 1), start_withdrawal]
)
def test_dependants_of_a_lost_stand_in_are_kept_and_return_to_review(lose):
    first = clustered(["/s?q=1"])
    clustered(["/s?q=2", "/s?q=3"])
    decided(queue()[0])
    lose(first)
    settle()
    assert kept_paths() == ["/s?q=2", "/s?q=3"]
    assert [(cluster.size, cluster.kept) for cluster in queue()] == [(2, 2)]


def test_decisions_survive_rules_that_merge_a_stand_in_into_what_it_stood_for():
    clustered(["/a", "/a?ref=x", *SEARCH])
    for cluster in queue():
        decided(cluster)
    for rules, left in ((WITHOUT_REF, "/a"), (Rules(), "/a?ref=x")):
        start_rekey(current().pk, rules)
        settle()
        assert (kept_paths(), current().kept, patterns()) == ([left, "/s?q=1"], 2, [])


@pytest.mark.slow
def test_a_large_cluster_is_shared_out_decided_and_undone_by_jobs(monkeypatch):
    monkeypatch.setattr(clustering, "PLACES_A_PART", 2000)
    clustered([f"/s?q={n}" for n in range(6500)])
    seen = queue()[0]
    decision = decided(seen, keep=2)
    with pytest.raises(Refused, match="decided that cluster already"):
        decided(seen)
    settle()
    assert (kept_paths(), patterns()) == (["/s?q=0", "/s?q=1"], [])
    undo(decision, None)
    settle()
    assert (current().kept, queue()[0].kept) == (6500, 6500)


def test_a_bulk_decision_takes_only_what_matches_the_filter():
    clustered([*SEARCH, *ITEMS, "/t?a=1", "/t?a=2"])
    decision = decided_in_bulk(host="example.com", least=3)
    settle()
    decision.refresh_from_db()
    assert (decision.clusters, decision.dropped) == (2, 5)
    assert (kept_paths(), patterns()) == (["/s?q=1", ITEMS[0], "/t?a=1", "/t?a=2"], ["/t?a"])


def test_old_clusters_stay_readable_until_the_new_ones_are_ready():
    clustered(SEARCH)
    change_settings(current(), significant=["q"])
    seen = []
    run_job(Review.objects.get().analysis_job_id, lambda _: seen.append(patterns()))
    assert {*map(tuple, seen)} == {("/s?q",)}
    seen.clear()
    run_job(Review.objects.get().job_id, lambda _: seen.append(patterns()))
    assert (seen[0], seen[-1]) == (["/s?q"], [])


def test_a_later_run_leaves_other_groups_alone():
    clustered([*SEARCH, *ITEMS])
    Cluster.objects.update(samples="untouched")
    clustered(["/s?q=4"])
    assert {c.pattern for c in Cluster.objects.exclude(samples="untouched")} == {f"{SITE}/s?q"}


def test_requests_join_no_cluster():
    imported([json.dumps({"url": SITE + path, "method": "POST", "body": "a=1"}) for path in SEARCH])
    clustered(SEARCH[:2])
    assert [cluster.size for cluster in queue()] == [2]


def test_deleting_the_collection_leaves_nothing_of_its_review():
    clustered(SEARCH)
    decided(queue()[0])
    start_deletion(current())
    settle()
    models = [m for app in ("catalog", "review") for m in apps.get_app_config(app).get_models()]
    assert [model for model in models if model.objects.exists()] == []


def test_a_policys_choice_and_a_take_out_outlive_a_new_reading():
    upload = clustered(SEARCH)
    decided(queue()[0], Action.TAKE_OUT, place=4)
    decided(queue()[0], place=3, standing=True)
    start_withdrawal(upload, then_read=ReadOptions())
    settle()
    assert kept_paths() == SEARCH[2:]


def test_a_policy_follows_its_pattern_into_another_spelling():
    imported([f"http://www.example.com/i/{n}" for n in (1, 2)])
    settle()
    decided(queue()[0], standing=True)
    start_rekey(current().pk, Rules.of("aggressive"))
    clustered(["/i/3"])
    assert kept(current()) == ["http://www.example.com/i/1"]


def test_a_policy_does_not_widen_with_the_settings():
    clustered(["/s?do=a&q=1", "/s?do=a&q=2", "/s?do=b&q=1"])
    for significant in (["do"], []):
        change_settings(current(), significant=significant)
        settle()
        if significant:
            decided(queue()[0], standing=True)
    assert kept_paths() == ["/s?do=a&q=1", "/s?do=b&q=1"]


def test_a_kept_url_is_not_lost_by_merging_into_a_dropped_one():
    clustered(["/s?q=1&ref=x", "/s?q=2&ref=x", "/s?q=2"])
    decided(queue()[0], Action.TAKE_OUT, place=3)
    decided(queue()[0])
    start_rekey(current().pk, WITHOUT_REF)
    settle()
    assert (kept_paths(), patterns()) == (["/s?q=1&ref=x", "/s?q=2"], [])


def test_keep_all_is_shown_on_a_wider_cluster_and_spared_in_bulk():
    clustered([*ITEMS, "/item/3"])
    decided(queue(kind="params")[0], Action.KEEP_ALL)
    assert queue()[0].cleared == 2
    decided_in_bulk()
    settle()
    assert (kept_paths(), patterns()) == (ITEMS, [])


def test_a_cluster_that_lags_behind_a_removal_cannot_be_decided():
    clustered(SEARCH)
    run_job(start_withdrawal(clustered(["/s?q=4"])).pk)
    with pytest.raises(Refused, match="has changed"):
        decided(queue()[0])


def test_an_upgrade_rebuilds_clusters_whose_scoped_names_had_done_nothing():
    clustered(SEARCH)
    decided(queue()[0], Action.KEEP_ALL)
    for model in (Review, Clustering, Decision):
        model.objects.update(significant=["other", "q@", "q@example.com"])
    migration = import_module("dedupsite.review.migrations.0004_versions")
    migration.drop_scoped_names(apps, connection.schema_editor())
    assert Decision.objects.get().significant == Clustering.objects.get().significant == ["other"]
    clustered(["/s?q=4"])
    assert (Review.objects.get().significant, patterns(state="any")) == (
        ["other", "q@example.com"],
        [],
    )
