"""Carries decisions over from an upload's erased records to those of its next reading."""

from collections.abc import Collection as Several
from typing import NamedTuple

from dedupsite.catalog import signals, sql
from dedupsite.catalog.collections import take_turn
from dedupsite.catalog.decisions import DOCUMENTS, PAIRS_A_STEP, URLS, restore_pairs
from dedupsite.catalog.models import NO_STAND_IN, Collection, Pair, SavedPair, Text, Upload, Url
from dedupsite.catalog.records.documents import document_key, text_numbers
from dedupsite.db import bulk
from dedupsite.jobs.lease import Lease
from filters.batches import batched

_FIELDS = ("place", "decision", "stand_in", "kept", "reason")


class _Identity(NamedTuple):
    url: bytes | None
    text: bytes | None


_NOBODY = _Identity(None, None)


def save_pairs(collection: Collection, first: int, last: int) -> None:
    """Save the pairs that erasing these places will delete. The caller holds the lock."""
    keyspace, pairs = collection.keyspace_id, Pair.objects.filter(collection=collection)
    rows = {
        *pairs.filter(place__range=(first, last)).values_list(*_FIELDS),
        *pairs.filter(stand_in__range=(first, last)).values_list(*_FIELDS),
    }
    for some in batched(rows, PAIRS_A_STEP):
        places = {place for row in some for place in (row[0], row[2])}
        known = _identities(collection, places) | {NO_STAND_IN: _NOBODY}
        firsts = {*URLS.firsts(keyspace, places).values()}
        firsts.update(DOCUMENTS.firsts(keyspace, places).values())
        saved = [
            SavedPair(
                keyspace_id=keyspace,
                place=place,
                decision=decision,
                stand_in=stand_in,
                kept=kept,
                reason=reason,
                url=known[place].url,
                text=known[place].text,
                stand_in_url=known[stand_in].url,
                stand_in_text=known[stand_in].text,
            )
            for place, decision, stand_in, kept, reason in some
            # A duplicate's drop is dormant, and must not pass to the URL that it repeats.
            if place in known and stand_in in known and (kept or place in firsts)
        ]
        SavedPair.objects.bulk_create(saved, ignore_conflicts=True)


def restore_saved_pairs(lease: Lease, upload: Upload) -> None:
    """Once the upload's records are stored, put in force the saved pairs whose records are back.

    The rest lapse, unless another upload is unfinished and may still bring their records.
    """
    saved = SavedPair.objects.filter(keyspace=upload.collection.keyspace_id)
    others = upload.collection.uploads.filter(finished_at=None).exclude(pk=upload.pk)
    # Those that keep go first, since they limit what the others may drop.
    for kept in (True, False):
        places = saved.filter(kept=kept).values_list("place", flat=True)
        for some in batched(sorted(set(places)), PAIRS_A_STEP):
            with lease.step():
                collection = take_turn(upload.collection_id).collection
                if collection.keyspace_id != upload.collection.keyspace_id:
                    return  # Other rules give other fingerprints.
                waiting = saved.filter(kept=kept, place__in=some)
                done = _restore(collection, list(waiting.all()))
                rest = [pair for pair in waiting if pair.pk not in done] if others.exists() else []
                waiting.delete()
                SavedPair.objects.bulk_create(rest, ignore_conflicts=True)


def _restore(collection: Collection, saved: list[SavedPair]) -> set[object]:
    """Return the primary keys of those that were restored."""
    ends = [
        (_Identity(pair.url, pair.text), _Identity(pair.stand_in_url, pair.stand_in_text))
        for pair in saved
    ]
    wanted = {_Identity(url, t) for both in ends for url, text in both for t in (text, None)}
    places = _places(collection, wanted) | {_NOBODY: NO_STAND_IN}
    restored, moves = {}, {}
    for pair, both in zip(saved, ends, strict=True):
        # A URL stays kept whatever its text is now. A drop may have rested on the texts.
        place, stand_in = (
            places.get(end, places.get(end._replace(text=None)) if pair.kept else None)
            for end in both
        )
        if place is not None and stand_in is not None:
            key, moves[pair.decision, pair.place] = pair.pk, place
            pair.place, pair.stand_in = place, stand_in
            restored[key] = pair
    if restored:
        restore_pairs(collection, list(restored.values()))
        signals.pairs_restored.send(Upload, collection=collection, moves=moves)
        signals.keys_changed.send(Upload, collection=collection)
    return set(restored)


def _identities(collection: Collection, places: Several[int]) -> dict[int, _Identity]:
    firsts = URLS.firsts(collection.keyspace_id, places)
    urls = dict(bulk.rows_at(Url, collection.keyspace_id, set(firsts.values()), "fingerprint"))
    numbers = text_numbers(collection.pk, places)
    texts = dict(bulk.rows_at(Text, collection.pk, set(numbers.values()), "digest"))
    return {p: _Identity(urls[first], texts.get(numbers.get(p))) for p, first in firsts.items()}


def _places(collection: Collection, wanted: set[_Identity]) -> dict[_Identity, int]:
    texts = Text.objects.filter(collection=collection, digest__in={t for _, t in wanted if t})
    numbers = dict(texts.values_list("digest", "place"))
    keys = {
        document_key(url, numbers[text]): _Identity(url, text)
        for url, text in wanted
        if url and text and text in numbers
    }
    urls = sql.places_of(collection.keyspace_id, {url for url, _ in wanted if url})
    documents = sql.document_places(collection.keyspace_id, keys)
    found = {_Identity(url, None): place for url, place in urls.items()}
    return found | {keys[key]: place for key, place in documents.items()}
