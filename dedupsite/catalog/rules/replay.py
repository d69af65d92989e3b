"""Reads stored records back and keys them again, under any rules."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from django.db.models import Max
from django.db.models.functions import Length

from dedupsite.catalog.models import (
    Collection,
    Forgotten,
    Record,
    RecordDetail,
    Rejection,
    Text,
    Upload,
)
from dedupsite.catalog.records.documents import text_numbers
from dedupsite.catalog.records.write import hosts_of
from dedupsite.db import bulk
from dedupsite.dedup.keys import key_batch
from dedupsite.jobs.execution import JobFailed
from dedupsite.readers import Batch, Detail
from filters.messages import Message
from filters.rules import Rules

_MOST_RECORDS = 5000
_MOST_BODY_BYTES = 32 * 1024 * 1024


class Replayed(NamedTuple):
    """The records that count up to `last_place`: those neither rejected nor forgotten."""

    last_place: int
    places: list[int]
    uploads: list[int]
    fingerprints: list[bytes]
    hosts: list[str]


def replay(collection: Collection, rules: Rules, after: int) -> Replayed | None:
    """Key the next records after a place, or return None if there are no more."""
    records = Record.objects.filter(collection=collection, place__gt=after).order_by("place")
    rows = list(records.values_list("place", "upload", "text")[:_MOST_RECORDS])
    if not rows:
        return None
    requests = RecordDetail.objects.filter(collection=collection).exclude(method="GET", body=b"")
    window = {"place__gt": after, "place__lte": rows[-1][0]}
    if largest := requests.filter(**window).aggregate(size=Max(Length("body")))["size"]:
        rows = rows[: max(1, _MOST_BODY_BYTES // largest)]
        window["place__lte"] = rows[-1][0]
    fields = requests.filter(**window).values_list("place", "method", "body", "content_type")
    details = {place: Detail({}, method, bytes(body), kind) for place, method, body, kind in fields}
    skipped = {
        place
        for model in (Rejection, Forgotten)
        for place in model.objects.filter(collection=collection, **window).values_list(
            "place", flat=True
        )
    }
    counting = [row for row in rows if row[0] not in skipped]
    keys = _by_text(collection, [place for place, _, url in counting if not url])
    for upload, places, texts in _by_upload([row for row in counting if row[2]]):
        own = {index: details[place] for index, place in enumerate(places) if place in details}
        keyed = key_batch(Batch(places, texts, details=own), rules, upload.base)
        if keyed.batch.rejections:
            index, reason = next(iter(keyed.batch.rejections.items()))
            raise JobFailed(
                Message(
                    "the stored URL at place {place} no longer parses: {cause}",
                    place=places[index],
                    cause=reason,
                )
            )
        keys.update(zip(places, zip(keyed.fingerprints, hosts_of(keyed), strict=True), strict=True))
    counting = [row for row in counting if row[0] in keys]  # All, unless some are being erased.
    return Replayed(
        rows[-1][0],
        [place for place, _, _ in counting],
        [upload for _, upload, _ in counting],
        [keys[place][0] for place, _, _ in counting],
        [keys[place][1] for place, _, _ in counting],
    )


def _by_text(collection: Collection, places: list[int]) -> dict[int, tuple[bytes, str]]:
    """Return the fingerprint and the host of records without a URL."""
    numbers = text_numbers(collection.pk, places)
    digests = dict(bulk.rows_at(Text, collection.pk, set(numbers.values()), "digest"))
    return {place: (digests[n], "") for place, n in numbers.items() if n in digests}


def _by_upload(rows: list[tuple[int, int, str]]) -> Iterator[tuple[Upload, list[int], list[str]]]:
    uploads = Upload.objects.only("options").in_bulk({upload for _, upload, _ in rows})
    for upload, run in groupby(rows, key=lambda row: row[1]):
        places, _, texts = zip(*run, strict=True)
        yield uploads[upload], list(places), list(texts)
