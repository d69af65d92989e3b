"""Two people on clusters that share members: `/item/{id}` holds each `/item/N?c`."""

import re
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.contrib.auth.models import Group, User
from django.db import connection
from django.test import Client
from django.urls import reverse

from dedupsite.review.decisions.undo import undo
from dedupsite.review.models import Decision
from dedupsite.review.queue.filters import current_clustering
from tests.support.crawls import rows
from tests.support.pages import words
from tests.support.review import SITE, clustered, decided, kept_paths, queue, settle
from tests.support.texts import article
from tests.support.uploads import current, imported

pytestmark = pytest.mark.usefixtures("transactional_db")
ITEMS = [f"/item/{n}?c={colour}" for n in (1, 2) for colour in ("red", "blue")]
SEARCHES = [f"/{page}?q={n}" for page in "abc" for n in range(2)]


def address(name, *arguments):
    return reverse(f"admin:review_cluster_{name}", args=[current().pk, *arguments])


class Reviewer:
    def __init__(self, name):
        self.user, self.client = User.objects.create(username=name, is_staff=True), Client()
        self.user.groups.set(Group.objects.filter(name="Reviewer"))
        self.client.force_login(self.user)

    def reads(self, name, *arguments, **query):
        return words(self.client.get(address(name, *arguments), query))

    def decides(self, cluster, choice="one", **more):
        form = {"choice": choice, "version": cluster.version, **more}
        return self.client.post(address("decide", cluster.pk), form, follow=True)

    def decides_all(self, query="", **form):
        form = {"choice": "one", "version": current_clustering(current()).version, **form}
        page = self.client.post(address("bulk") + query, form, follow=True)
        settle()
        return words(page)

    def ticks(self, *clusters):
        return self.decides_all(ticked=1, cluster=[f"{c.pk}:{c.version}" for c in clusters])


@pytest.fixture
def ann():
    return Reviewer("ann")


@pytest.fixture
def bob():
    return Reviewer("bob")


def item(number):
    return next(c for c in queue(kind="params", state="any") if f"/item/{number}" in c.pattern)


def template():
    return queue(kind="template", state="any")[0]


def test_a_pick_is_shown_and_spared_on_an_overlapping_cluster(ann, bob):
    clustered(ITEMS)
    ann.decides(item(2), "this:4")
    said = f"{SITE}{ITEMS[3]} stays, because ann picked it. See decision"
    before = bob.reads("queue")
    assert said in before
    assert "Keep the representative −1" in before.partition("{id}")[2]
    assert said in bob.reads("detail", template().pk)
    assert said in words(bob.decides(template()))
    assert kept_paths() == [ITEMS[0], ITEMS[3]]
    assert queue() == []


@pytest.mark.parametrize("way", ["all", "ticked", "policy", "job", "pick"])
def test_every_way_of_deciding_spares_a_pick(ann, bob, way, monkeypatch):
    clustered(ITEMS)
    ann.decides(item(2), "this:4")
    if way == "all":
        bob.decides_all()
    elif way == "ticked":
        bob.ticks(template())
    elif way == "policy":
        bob.decides(template(), standing="on")
        clustered(["/item/3?c=red"])
    else:
        monkeypatch.setattr("dedupsite.review.decisions.decide.AT_ONCE", 1 if way == "job" else 9)
        bob.decides(template(), "this:1")
    settle()
    assert kept_paths() == [ITEMS[0], ITEMS[3]]


def test_undoing_a_pick_ends_its_protection(ann, bob):
    clustered(ITEMS)
    ann.decides(item(2), "this:4")
    undo(Decision.objects.get(), ann.user)
    bob.decides(template())
    assert kept_paths() == ITEMS[:1]


def test_the_analysis_spares_a_pick_until_it_is_undone():
    paths = ["/a?utm_source=x&n=2", "/a?utm_source=y&n=1", "/a?n=1"]
    clustered(paths[:2])
    pick = decided(queue()[0], place=2)
    clustered(paths[2:])
    assert kept_paths() == paths[1:]
    undo(pick, None)
    assert kept_paths() == paths[::2]


def test_a_picked_url_is_spared_when_its_later_document_is_decided():
    clustered(["/s?q=1", "/s?q=2"])
    decided(queue()[0], place=2)
    imported(
        rows(("/other", {"text": article(1)}), ("/s?q=2", {"text": article(1) + " more"})).replace(
            b"gazette.example.org", b"example.com"
        )
    )
    settle()
    decided(queue(kind="text", state="any")[0], drop_different=True)
    assert kept_paths() == ["/s?q=2", "/other"]


def test_the_refusal_and_the_row_name_who_decided_and_not_who_came_last(ann, bob):
    clustered(ITEMS)
    seen, carol = item(1), Reviewer("carol")
    ann.decides(seen)
    own = Decision.objects.get()
    bob.decides(template(), "all")  # It is the latest about the same representative.
    page = carol.decides(seen)
    said = f"ann has decided that cluster already: “Keep the representative” (decision {own.pk})."
    assert said in words(page)
    assert "bob" not in words(page)
    assert f'<a href="{own.get_absolute_url()}">See decision {own.pk}</a>' in page.text
    row = re.search(r"item/1\?c .*?UTC", carol.reads("queue", kind="params", state="decided"))
    assert "Decided: 1 kept Keep the representative · ann ·" in row[0]


def test_a_cluster_that_a_wider_decision_settled_names_that_one(ann, bob):
    clustered(ITEMS)
    seen = item(2)
    ann.decides(template())
    assert "ann has decided that cluster already" in words(bob.decides(seen))


def test_a_take_out_names_its_member_and_a_name_stays_text(bob):
    clustered(ITEMS)
    marked, seen = Reviewer("<b>ann"), template()
    marked.decides(seen, "out:3")
    assert f"Taken out: {SITE}{ITEMS[2]} 0 <b>ann" in bob.reads("log")
    marked.decides(seen := template())
    assert "&lt;b&gt;ann has decided" in bob.decides(seen).text


def test_deciding_them_all_states_its_scope_and_count(ann):
    clustered(SEARCHES)
    imported([f"https://other.example/s?q={n}" for n in range(2)])
    settle()
    assert "This decides all 4 clusters to review, of every host and kind." in ann.reads("queue")
    narrowed = ann.reads("queue", host="example.com")
    assert "This decides all 3 clusters to review that match: host: example.com" in narrowed


def test_ticked_clusters_are_one_decision_whatever_others_did_elsewhere(ann, bob):
    clustered(SEARCHES)
    a, b, c = sorted(queue(), key=lambda cluster: cluster.pattern)
    bob.decides(b, "all")
    assert "bob has decided that cluster already" in ann.ticks(a, b)
    assert "Tick the clusters to decide." in ann.ticks()
    assert "Tick the clusters to decide." in ann.decides_all(ticked=1, cluster="x")
    assert kept_paths() == SEARCHES
    ann.ticks(a, c)
    assert kept_paths() == [SEARCHES[n] for n in (0, 2, 3, 4)]
    assert "2 clusters ticked 2 ann" in ann.reads("log")


@pytest.mark.parametrize("turn", range(3))
def test_of_two_at_the_same_moment_one_is_told_and_no_pick_is_lost(ann, bob, turn):
    clustered(ITEMS)
    start, moves = Barrier(2), [(ann, item(2), "this:4"), (bob, template(), "one")]

    def decide(move):
        start.wait()
        try:
            return words(move[0].decides(*move[1:]))
        finally:
            connection.close()

    with ThreadPoolExecutor(2) as pool:
        pages = list(pool.map(decide, moves[::-1] if turn % 2 else moves))
    winner = Decision.objects.get().user
    assert sum(bool(re.search(f"{winner} (has )?decided", page)) for page in pages) == 1
    assert kept_paths() == ([*ITEMS[:2], ITEMS[3]] if winner == ann.user else ITEMS[:1])
