"""A site with a row of nearly every kind, and the things that only its pages and API can reach."""

import io
import json
import zipfile
from datetime import UTC, datetime

from django.contrib.auth import authenticate
from django.contrib.auth.models import Group, User
from django.test import Client, RequestFactory
from django.urls import reverse

from benchmarks.inputs.corpus import documents
from dedupsite.api.tokens import create_token
from dedupsite.catalog.exports.downloads import start_export
from dedupsite.catalog.exports.tables import table_of
from dedupsite.catalog.models import Comparison, Export, Pair, Response, Upload, UrlVerdict
from dedupsite.catalog.records.entries import find_url
from dedupsite.catalog.records.forget import forget_url
from dedupsite.catalog.rules.change import start_rekey
from dedupsite.jobs.control import retry
from dedupsite.jobs.models import Schedule
from dedupsite.jobs.schedules.runs import run_now
from dedupsite.review.decisions.bulk import decide_in_bulk
from dedupsite.review.decisions.decide import decide
from dedupsite.review.decisions.undo import undo
from dedupsite.review.models import Action, Decision
from dedupsite.review.queue.export import as_json_lines
from dedupsite.review.queue.filters import Filter, current_clustering
from filters.rules import Rules
from tests.support.review import settle
from tests.support.uploads import current, imported, numbered, queued, stopped_after_one_step

PASSWORD = "a password of the sample"


def _client(token):
    return Client(headers={"Authorization": f"Bearer {token}", "Host": "localhost"})


def _check(token):
    body, key = {"urls": ["https://example.com/from/a/crawler"]}, {"Idempotency-Key": "first"}
    path = "/api/v1/collections/calls/check"
    response = _client(token).post(path, body, content_type="application/json", headers=key)
    return response.json()["results"][0]["status"]


def fill():
    user = User.objects.create_user("安", password=PASSWORD, is_staff=True)
    user.groups.add(Group.objects.get(name="Operator"))
    token = create_token(user)[1]
    odd = ["no URL", "https://例子.example/😀?a=%s\\'", f"{numbered(1)[0]}?utm_source=mail"]
    imported([*numbered(30), *numbered(5), *odd], "shop")
    post = {"url": "https://example.com/", "method": "POST", "body": "a=1", "note": "注"}
    pages = [{"url": page["url"], "text": page["text"]} for page in documents(25)]
    imported(map(json.dumps, [post, *pages]), "shop", "crawl.jsonl")
    shop = current("shop")
    start_rekey(shop.pk, Rules.of("trackers"))
    settle()
    for kind in ("template", "text"):
        clusters = Filter(kind).select(current_clustering(shop)).order_by("representative")
        decision = Decision(collection=shop, action=Action.KEEP, user=user, standing=True)
        decide(decision, clusters[0].pk, clusters[0].version)
    forget_url(shop.pk, find_url(current("shop"), numbered(1, 29)[0]))
    start_export(table_of(current("shop"), None, "kept"), "text", user)
    imported(numbered(1), "calls")
    imported(numbered(30), "queued")
    _check(token)
    settle()
    Schedule.objects.create(
        name="nightly",
        cron="0 3 * * *",
        time_zone="Asia/Shanghai",
        collection_id=shop.pk,
        chores={"export": {"folder": "out", "format": "text"}},
        next_run_at=datetime(2100, 1, 1, tzinfo=UTC),
    )
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as members:
        for start in (0, 5):
            members.writestr(f"{start}.txt", "\n".join(numbered(10, start)))
    retry(stopped_after_one_step(archive.getvalue(), "unfinished", "lists.zip").job)
    bulk = Decision(collection=current("queued"), action=Action.KEEP, keep=2)
    decide_in_bulk(bulk, Filter("template"), current_clustering(bulk.collection).version)
    queued(numbered(20, 20), "queued")
    return token


def stored_clusters(*kinds):
    """Return the lines of each kind's clusters in "shop", as JSON."""
    clustering = current_clustering(shop := current("shop"))
    chosen = (Filter(kind, state="any") for kind in kinds)
    return json.dumps([list(as_json_lines(shop, clustering, each)) for each in chosen])


def outlines(name):
    """Return the versions of the collection's outlines, and its number of content URLs."""
    collection = current(name)
    assert not collection.uploads.filter(lacks_responses=True).exists()
    stored = Response.objects.filter(collection=collection).exclude(outline=b"")
    content = UrlVerdict.objects.filter(keyspace=collection.keyspace, kind="content")
    return json.dumps([sorted(stored.values_list("version", flat=True)), content.count()])


def go_on(token):
    """Use what `fill` left, in a later version."""
    shop, user = current("shop"), User.objects.get()
    assert authenticate(RequestFactory().post("/"), username="安", password=PASSWORD) == user
    assert not Upload.objects.filter(collection=shop, lacks_responses=True).exists()
    assert _check(token) == "new"  # The stored answer, and not "duplicate".
    file = _client(token).get(f"/api/v1/exports/{Export.objects.get().pk}/file")
    assert len(b"".join(file).splitlines()) == shop.kept
    assert run_now(Schedule.objects.get().pk)
    imported(numbered(1, 700), "shop")
    settle()
    assert current("shop").dropped == shop.dropped + 1  # By the standing decision.
    assert "Exported" in str(Schedule.objects.get().job.position)
    for decision in Decision.objects.filter(collection__name__in=["shop", "queued"]):
        undo(decision, user)
    return current("shop").dropped


def review_crawl():
    """Open the comparison of the collection "crawl", then open and undo each of its decisions.

    Only some releases have that collection, and `fill` does not make it. Returns how many
    decisions it has.
    """
    crawl, client = current("crawl"), Client(headers={"Host": "localhost"})
    client.force_login(User.objects.get())
    comparison = Comparison.objects.get(new__collection=crawl)
    page = client.get(comparison.get_absolute_url())
    assert page.status_code == 200
    assert b"/only-on-tuesday" in page.content
    assert comparison.format > 1 or b"Compare again</button>" in page.content
    decisions = list(Decision.objects.filter(collection=crawl).order_by("pk"))
    for decision in decisions:
        assert client.get(decision.get_absolute_url()).status_code == 200, decision.pk
        client.post(reverse("admin:review_cluster_undo", args=[crawl.pk, decision.pk]))
        settle()
        assert Decision.objects.get(pk=decision.pk).undone_at, decision.pk
        assert not Pair.objects.filter(collection=crawl, decision=decision.pk).exists()
    return len(decisions)
