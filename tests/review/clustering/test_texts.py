"""Stored documents: clustering, deciding and exporting them."""

import json
import random

import pytest
from django.urls import reverse

from dedupsite.catalog.deletion import start_deletion
from dedupsite.catalog.exports.tables import table_of
from dedupsite.catalog.models import Document, DocumentKey, DroppedDocument, Text
from dedupsite.catalog.records.forget import forget_url
from dedupsite.catalog.records.stream import all_entries, whole_entries
from dedupsite.catalog.rules.change import start_rekey
from dedupsite.catalog.uploads.remove import start_withdrawal
from dedupsite.db import bulk
from dedupsite.jobs.execution import run_job
from dedupsite.review.clustering import text_matching as matching
from dedupsite.review.clustering import text_run as run
from dedupsite.review.clustering.groups import clusterable_documents, kept_set_of
from dedupsite.review.decisions.undo import undo
from dedupsite.review.models import Action, Boilerplate, Decision, Review, Signature, TextMatch
from dedupsite.review.queue.filters import current_clustering, members_of
from dedupsite.review.settings import change_settings
from filters.rules import Rules
from similarity import simhash
from tests.support.pages import body, words
from tests.support.review import SITE, decided, decided_in_bulk, kept_paths, queue, settle
from tests.support.texts import article, edited, framed, lines_of, plain_similarity, warc_of
from tests.support.uploads import counts, current, imported

pytestmark = pytest.mark.usefixtures("transactional_db")

A, B, C = (article(n) for n in range(3))


def added(*pages):
    """Each page is a path, or None for no URL, and a text."""
    records = [{"url": path and SITE + path, "text": text} for path, text in pages]
    upload = imported(lines_of(records), name="pages.jsonl")
    settle()
    return upload


def groups(**chosen):
    clusters = queue(kind="text", **chosen)
    return sorted(members_of(current_clustering(current()), clusters).values())


def kept_texts():
    return [row["text"] for row in table_of(current(), None, "documents").objects()]


def page(name, *arguments):
    return reverse(f"admin:review_cluster_{name}", args=[current().pk, *arguments])


def test_exact_copies_are_stored_and_signed_once_and_a_simhash_keeps_its_top_bit():
    assert {simhash(text) >> 63 for text in (A, B, C)} == {0, 1}
    upload = added(*((f"/{letter}", A) for letter in "abcde"), (None, B), (None, B), (None, C))
    assert counts(upload) == (7, 1, 0)
    assert groups() == [[1, 2, 3, 4, 5]]
    assert groups(state="decided") == [[6, 7]]
    assert [len(text.content) < text.characters for text in Text.objects.all()] == [True] * 3
    stored = Signature.objects.order_by("place").values_list("simhash", flat=True)
    assert [int.from_bytes(s, "big") for s in stored] == [simhash(text, 256) for text in (A, B, C)]


def test_a_dropped_document_takes_its_url_along_and_undo_brings_both_back():
    added(("/a", A), ("/b", edited(A)), ("/c", B))
    decision = decided(queue(kind="text")[0])
    assert (kept_paths(), kept_texts()) == (["/a", "/c"], [A, B])
    undo(decision, None)
    assert (kept_paths(), kept_texts()) == (["/a", "/b", "/c"], [A, edited(A), B])


def test_a_url_that_was_listed_before_it_was_crawled_goes_with_its_first_document():
    imported([f"{SITE}/a", f"{SITE}/b"])
    added(("/a", A), ("/b", edited(A)))
    decision = decided(queue(kind="text")[0])
    assert (kept_paths(), kept_texts()) == (["/a"], [A])
    undo(decision, None)
    assert kept_paths() == ["/a", "/b"]


def test_a_known_url_with_other_content_is_a_document_and_dropping_one_keeps_the_url():
    added(("/a", A), ("/a", A), ("/a", edited(A)), ("/a", B))
    (cluster,) = queue(kind="text")
    assert (cluster.size, cluster.kept, kept_texts()) == (3, 2, [A, edited(A), B])
    decision = decided(cluster, place=3)
    assert (kept_paths(), kept_texts()) == (["/a"], [edited(A), B])
    (row,) = table_of(current(), None, "dropped").objects()
    assert row["note"] == f"decision {decision.pk} dropped its document in favour of {SITE}/a"


def test_a_url_stays_for_a_later_document_that_is_unlike_its_dropped_one(monkeypatch):
    monkeypatch.setattr("dedupsite.review.decisions.bulk.PAIRS_A_STEP", 2)
    added(("/a", A), ("/b", A), ("/c", A), ("/b", B), ("/c", edited(A)))
    decided(queue(kind="text")[0])
    assert (kept_paths(), kept_texts()) == (["/a", "/b"], [A, B])
    start_rekey(current().pk, Rules.of("trackers"))
    settle()
    assert (kept_paths(), kept_texts()) == (["/a", "/b"], [A, B])


def test_a_document_without_a_url_does_not_stand_for_one_in_the_clean_list():
    added((None, A), ("/a", edited(A)), (None, edited(A, 1)))
    decided(queue(kind="text")[0])
    assert (kept_paths(), kept_texts()) == (["/a"], [A])


def test_new_documents_meet_the_stored_signatures_and_a_policy_decides_them(monkeypatch):
    added(("/a", A), ("/b", edited(A)), ("/c", B))
    decided(queue(kind="text")[0], standing=True)
    signed, sign = [], matching.sign
    monkeypatch.setattr(
        matching, "sign", lambda s, m: signed.append(len(s.bounds) - 1) or sign(s, m)
    )
    added(("/d", edited(A, 1)), ("/e", edited(B)), ("/f", A))
    assert signed == [2]
    assert (groups(), kept_paths()) == ([[3, 5]], ["/a", "/c", "/e"])


def test_a_host_is_redone_at_twenty_texts_and_at_each_doubling():
    pages = [(f"/{n}", framed(article(n))) for n in range(45)]
    added(*pages[:19], (None, framed(article(1)) + " mirrored"))
    assert groups() == [[*range(1, 21)]]
    added(("/copy", framed(edited(article(0)))))
    assert (groups(), Boilerplate.objects.get().stage) == ([[1, 21]], 1)
    added(*pages[19:38])
    assert Boilerplate.objects.get().stage == 1
    added(*pages[38:])
    assert (groups(), Boilerplate.objects.get().stage) == ([[1, 21]], 2)


def test_another_threshold_or_method_rebuilds_from_the_stored_texts(admin_client):
    added(("/a", A), ("/b", edited(A)), ("/c", f"{A} {article(9, 60)}"), ("/d", A.upper()))
    assert groups() == [[1, 2, 3, 4]]
    for settings, expected in [
        ({"threshold": "0.8"}, [1, 2, 4]),
        ({"method": "simhash", "threshold": "0"}, [1, 4]),
    ]:
        admin_client.post(page("settings"), settings)
        settle()
        assert groups() == [expected]
    refused = admin_client.post(page("settings"), {"method": "simhash", "threshold": "0.5"})
    assert "a whole number from 0 to 20" in words(refused)


def test_taking_the_representative_out_matches_the_others_anew():
    start, end = article(5, 70), article(6, 70)
    added(("/a", A), ("/b", f"{start} {A}"), ("/c", f"{A} {end}"))
    decision = decided(queue(kind="text")[0], Action.TAKE_OUT, place=1)
    settle()
    assert groups(state="any") == []
    undo(decision, None)
    settle()
    assert groups() == [[1, 2]]


def test_the_cluster_page_marks_what_differs_and_greys_the_boilerplate(admin_client):
    chinese = article(1, chinese=True)
    bodies = [f"<b>{chinese}的", f"<b>{chinese}地", *map(article, range(20))]
    added(*((f"/p{'x' * n}", framed(text)) for n, text in enumerate(bodies)))
    (cluster,) = queue(kind="text")
    assert cluster.pattern.startswith(f"b>{chinese[:20]}")
    html = admin_client.get(page("detail", cluster.pk)).text
    assert html.count("<mark>") == 4  # Two are in legends.
    assert "<mark>的</mark>" in html
    assert "<mark>地</mark>" in html
    assert f'<span class="boilerplate">{article("head 0", 300)}</span>' in html
    assert "<b>" not in html
    assert "similarity 0.95, distance" in words(admin_client.get(page("queue")))


def test_an_excerpt_that_ends_inside_a_url_does_not_show_its_password():
    text = f"{'x' * 139} ftp://bob:hunter2345@example.com/ {A}"
    added(("/a", text), ("/b", text))
    assert queue(kind="text")[0].pattern == f"{'x' * 139} ftp://***@example.co…"


def test_a_pasted_article_or_whole_page_finds_its_near_copies(admin_client):
    added(*((f"/p{'x' * n}", framed(article(n))) for n in range(20)), ("/copy", framed(edited(B))))
    for pasted in (B, framed(B)):
        found = admin_client.post(page("texts"), {"text": pasted}).context["found"]
        assert [row["entries"][0].text for row in found] == [f"{SITE}/px", f"{SITE}/copy"]
    response = admin_client.post(page("texts"), {"text": "nothing like it"})
    assert "No clustered document is like that." in words(response)
    assert [(b["label"], b["matched"]) for b in response.context["bars"] if b["matched"]] == [
        ("0.95", 1)
    ]


def test_exports_give_documents_back_as_they_came(admin_client):
    records = [
        {"id": 7, "html": f"<p>{A}</p>"},
        {"id": "=b", "url": f"{SITE}/b", "text": edited(A), "html": "<i>kept as it is</i>"},
    ]
    imported(lines_of(records), name="pages.jsonl")
    settle()
    assert list(table_of(current(), None, "kept").objects()) == records
    imported(warc_of([(f"{SITE}/c", "text/html; charset=gbk", "<p>中文的网页</p>".encode("gbk"))]))
    settle()
    assert kept_texts() == [A, edited(A), "中文的网页"]
    cluster = json.loads(body(admin_client.get(page("export", "jsonl"))))
    assert (cluster["representative"], [m["id"] for m in cluster["members"]]) == (7, [7, "=b"])
    assert f"{SITE}/b,false,true,'=b,0.9504," in body(admin_client.get(page("export", "csv")))


def test_a_document_of_nearly_ten_megabytes_is_stored_and_a_larger_one_rejected():
    noise = random.Random(1).randbytes(4_900_000).hex()
    upload = imported(lines_of([{"text": noise}, {"text": noise + "x" * 300_000}, {"text": A}]))
    assert counts(upload) == (2, 0, 1)
    run_job(Review.objects.get().analysis_job_id)
    assert kept_texts() == [noise, A]


def test_removing_and_deleting_leave_no_text_behind():
    first = added(("/a", A), ("/b", B))
    added(("/c", A), ("/d", edited(A)))
    start_withdrawal(first)
    settle()
    assert (kept_texts(), groups(), Text.objects.count()) == ([A, edited(A)], [[3, 4]], 2)
    assert current().documents == 2
    decided(queue(kind="text")[0])
    start_deletion(current())
    settle()
    stored = (Text, Document, DocumentKey, DroppedDocument, Signature, TextMatch)
    assert not any(model.objects.exists() for model in stored)


def _upload(rng):
    paths = [None, *(f"/p/{n}{query}" for n in range(5) for query in ("", "?utm_source=1"))]
    texts = [A, B, "", *(edited(text, n) for text in (A, B) for n in range(3))]
    return added(*((rng.choice(paths), rng.choice(texts)) for _ in range(8)))


def _decide(rng):
    for cluster in queue(kind=rng.choice(["text", "text", "template"]))[:1]:
        members = members_of(current_clustering(current()), [cluster])[cluster.pk]
        kept = kept_set_of(cluster.kind).kept_among(current().keyspace_id, members)
        place = rng.choice(sorted(kept))
        choices = [{}, {"keep": 2}, {"place": place}, {"action": Action.TAKE_OUT, "place": place}]
        decided(cluster, **rng.choice(choices))


_EVENTS = [
    *[_upload] * 2,
    *[_decide] * 5,
    lambda rng: queue() and decided_in_bulk(2),
    lambda rng: [undo(d, None) for d in Decision.objects.filter(undone_at=None).order_by("pk")[:1]],
    lambda rng: start_rekey(
        current().pk, Rules.of("safe" if current().rules.steps else "trackers")
    ),
    lambda rng: forget_url(current().pk, rng.choice([*all_entries(current())]).place),
    lambda rng: start_withdrawal(_upload(rng).collection.uploads.order_by("pk")[0]),
    lambda rng: change_settings(current(), threshold=rng.choice([0.5, 0.93])),
]


def _check():
    collection, clustering = current(), current_clustering(current())
    entries = {e.place: e for e in whole_entries(collection) if not e.forgotten}
    texts = {place: entry.detail.document.text for place, entry in entries.items()}
    firsts = {(e.outcome.canonical, texts[p]): p for p, e in reversed(entries.items())}.values()
    left = {place for place in firsts if not entries[place].document_dropped_by}
    assert kept_texts() == [texts[place] for place in sorted(left)]
    assert all(entries[place].document_stand_in.place in left for place in {*firsts} - left)
    assert all(e.stand_in.text for e in entries.values() if e.text and e.dropped_by)

    clusters, grouped = queue(kind="text", state="any"), {}
    for cluster in clusters:
        places = members_of(clustering, [cluster])[cluster.pk]
        assert cluster.kept == len(left.intersection(places))
        for place in places:
            assert grouped.setdefault(place, cluster) is cluster
            similarity = plain_similarity(texts[place], texts[cluster.representative])
            (stored,) = bulk.rows_at(
                TextMatch, clustering.pk, [entries[place].text_number], "similarity"
            )
            assert stored[1] == similarity >= clustering.threshold
    eligible = clusterable_documents(collection, entries)
    assert grouped.keys() <= eligible.keys()
    leaders = [texts[p] for p in eligible if p not in grouped or grouped[p].representative == p]
    assert all(
        plain_similarity(a, b) < clustering.threshold
        for n, a in enumerate(leaders)
        for b in leaders[:n]
    )


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_through_any_history_clusters_are_sound_and_each_dropped_document_has_a_kept_one(
    seed, monkeypatch
):
    monkeypatch.setattr(run, "TEXTS_A_PART", 4)
    monkeypatch.setattr(matching, "TEXTS_A_STEP", 3)
    monkeypatch.setattr("dedupsite.review.decisions.bulk.PAIRS_A_STEP", 4)
    rng = random.Random(seed)
    for event in [_upload, _upload, *rng.sample(_EVENTS, len(_EVENTS))]:
        event(rng)
        settle()
        _check()
    for decision in Decision.objects.filter(undone_at=None):
        undo(decision, None)
    settle()
    _check()
    assert not DroppedDocument.objects.exists()
