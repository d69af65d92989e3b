"""Seeded random histories of uploads, decisions and changes, checked after every event."""

import random

import pytest

from dedupsite.catalog.collections import get_or_create_collection
from dedupsite.catalog.records.forget import forget_url
from dedupsite.catalog.records.stream import all_entries
from dedupsite.catalog.rules.change import start_rekey
from dedupsite.catalog.uploads.remove import start_withdrawal
from dedupsite.review import run as clustering
from dedupsite.review.clustering import build as forming
from dedupsite.review.decisions import decide as deciding
from dedupsite.review.decisions.undo import undo
from dedupsite.review.models import Action, Decision, Review
from dedupsite.review.protected import taken_out
from dedupsite.review.queue.export import found_in
from dedupsite.review.queue.filters import Filter, members_of
from dedupsite.review.settings import change_settings
from filters.rules import Rules
from similarity.pages.forms import with_rules, without_tracking
from similarity.urls.cluster import find_clusters
from similarity.urls.kinds import KINDS
from tests.support.review import decided, decided_in_bulk, queue, settle
from tests.support.uploads import current, imported, kept

pytestmark = pytest.mark.usefixtures("transactional_db")


def upload(rng):
    def url():
        path = rng.choice(["/s", "/S/", "/item/1", "/item/2", f"/tag/{rng.choice('abcde')}"])
        names = rng.sample(["a", "b", "c", "utm_source"], rng.randint(0, 2))
        query = "&".join(f"{name}={rng.randrange(2)}" for name in names)
        return f"{rng.choice(['https://', 'https://', 'http://www.'])}example.com{path}?{query}"

    imported([url() for _ in range(15)])


def decide(rng):
    for cluster in queue()[rng.randrange(3) :][:1]:
        members = members_of(Review.objects.get().current, [cluster])[cluster.pk]
        place = rng.choice([e.place for e in urls() if e.place in members and not e.dropped])
        choices = [{}, {"keep": 2}, {"place": place}, {"standing": True}]
        choices += [{"action": Action.KEEP_ALL}, {"action": Action.TAKE_OUT, "place": place}]
        decided(cluster, **rng.choice(choices))


def decide_in_bulk(rng):
    if queue(least=3):
        decided_in_bulk(rng.randint(1, 2), least=3)


def undo_one(rng):
    if standing := list(Decision.objects.filter(undone_at=None).order_by("pk")):
        undo(rng.choice(standing), None)


def rekey(rng):
    start_rekey(current().pk, Rules.of(rng.choice(["safe", "trackers", "aggressive"])))


def forget_one(rng):
    forget_url(current().pk, rng.choice(urls()).place)


def remove(rng):
    upload(rng)
    start_withdrawal(rng.choice(list(current().uploads.order_by("pk"))))


def change(rng):
    significant, slugs = rng.choice([[], ["a"]]), rng.choice([None, 2, 4])
    change_settings(current(), significant=significant, slugs=slugs)


def urls():
    return [e for e in all_entries(current()) if e.outcome.status == "new" and not e.forgotten]


def check():
    collection, review = current(), Review.objects.get()
    entries = {entry.place: entry for entry in urls()}
    left = {place for place, entry in entries.items() if not entry.dropped}
    listed = sorted((entries[place].listed.place, entries[place].listed.text) for place in left)
    assert kept(collection) == [text for _, text in listed]
    assert collection.kept == len(left)
    assert all(entries[place].stand_in_url in left for place in entries.keys() - left)

    canonicals = [""] * (max(entries) + 1)
    for place in entries.keys() - taken_out(collection):
        canonicals[place] = entries[place].outcome.canonical
    for kind in KINDS if review.near_urls else list(KINDS)[:-1]:
        stored = [
            c for some in found_in(review.current, Filter(kind, state="any")) for _, c in some
        ]
        assert stored == find_clusters(canonicals, kind, review.shape_options)

    shown = queue(state="any")
    members = members_of(review.current, shown)
    assert len({tuple(places) for places in members.values()}) == len(shown)
    for cluster in shown:
        assert cluster.kept == len(left.intersection(members[cluster.pk]))
        assert cluster.kept > 1 or not cluster.undecided


@pytest.mark.sampled(every=5)
@pytest.mark.parametrize("seed", range(5))
def test_stored_clusters_equal_fresh_ones_and_every_dropped_url_has_a_kept_one(seed, monkeypatch):
    monkeypatch.setattr(clustering, "PLACES_A_PART", 25)
    monkeypatch.setattr(forming, "GROUPS_A_STEP", 15)
    monkeypatch.setattr(deciding, "AT_ONCE", 5)
    monkeypatch.setattr("dedupsite.review.decisions.bulk.PAIRS_A_STEP", 4)
    rng = random.Random(seed)
    events = [*[upload] * 3, *[decide] * 7, decide_in_bulk, undo_one, rekey, rekey, forget_one]
    events += [forget_one, remove, change]
    change_settings(get_or_create_collection("c"), near_urls=seed % 2 == 1)
    for event in [upload, upload, *rng.sample(events, len(events))]:
        event(rng)
        settle()
        check()

    for decision in Decision.objects.filter(undone_at=None):
        undo(decision, None)
    settle()
    check()
    # Only the URLs that differ in a tracker are still off the list.
    assert not any(entry.dropped_by for entry in urls())
    pages = {with_rules(without_tracking(entry.outcome.canonical), entry.rules) for entry in urls()}
    assert len(kept(current())) == len(pages)
    assert [c for c in queue(state="decided") if c.pairs or c.kept > 1] == []
