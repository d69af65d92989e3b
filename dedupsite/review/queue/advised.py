"""The list that accepting all advice would leave. Nothing here changes anything."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from django.db.models import F

from dedupsite.catalog.decisions import URLS
from dedupsite.catalog.models import Collection, Record
from dedupsite.catalog.records import all_entries, entries_at, plain_urls_among, url_places
from dedupsite.db import bulk
from dedupsite.dedup.outcomes import Drop
from dedupsite.review.clustering.groups import cleared_among, taken_out
from dedupsite.review.clustering.verdicts import advised_choices
from dedupsite.review.models import Clustering, PageMatch
from filters.batches import batched
from similarity.keep import Choice
from similarity.pages.evidence import NO_RESPONSE

_PLACES_A_STEP = 2000


class Effect(NamedTuple):
    kept: int  # What the clean list would then hold.
    drops: dict[str, int]  # These two are by reason, the most frequent first.
    doubts: dict[str, int]

    @property
    def dropped(self) -> int:
        return sum(self.drops.values())


def advised_places(clustering: Clustering, after: int) -> list[int]:
    """Return the next places whose advice is to go."""
    rows = PageMatch.objects.filter(clustering=clustering, place__gt=after).order_by("place")
    return list(rows.exclude(stand_in=F("place")).values_list("place", flat=True)[:_PLACES_A_STEP])


def unspared_choices(
    collection: Collection, clustering: Clustering, places: list[int]
) -> list[Choice]:
    """What a person has kept as no duplicate, or taken out of its clusters, stays."""
    spared = cleared_among(collection, set(places)) | taken_out(collection)
    return advised_choices(collection, clustering, set(places) - spared)


def effect_of(collection: Collection, clustering: Clustering) -> Effect:
    drops, doubts, kept = Counter[str](), Counter[str](), 0
    for places in url_places(collection):
        going, staying = _split(collection, clustering, places)
        drops.update(choice.reason for choice in going.values())
        doubts.update(filter(None, _doubts(collection, clustering, staying).values()))
        kept += len(staying)
    return Effect(kept, dict(drops.most_common()), dict(doubts.most_common()))


def clean_urls(collection: Collection, clustering: Clustering) -> Iterator[str]:
    for places in url_places(collection):
        _, staying = _split(collection, clustering, places)
        yield from (
            url for _, url in sorted(bulk.rows_at(Record, collection.pk, staying, "text")) if url
        )


def report_lines(collection: Collection, clustering: Clustering) -> Iterator[str]:
    for entries in batched(all_entries(collection), _PLACES_A_STEP):
        going, staying = _split(collection, clustering, [entry.place for entry in entries])
        doubts = _doubts(collection, clustering, staying)
        wanted = list({place for choice in going.values() for place in choice.kept})
        stand_ins = {entry.place: entry.sighting for entry in entries_at(collection, wanted)}
        for entry in entries:
            outcome = entry.decided._replace(doubt=doubts.get(entry.place, ""))
            if choice := going.get(entry.place):
                stand_in = stand_ins[choice.kept[0]] if choice.kept else None
                outcome = outcome._replace(drop=Drop(stand_in, choice.reason))
            yield outcome.report_line()


def _split(
    collection: Collection, clustering: Clustering, places: list[int]
) -> tuple[dict[int, Choice], set[int]]:
    """Return the kept URLs that would go, and those that would stay."""
    choices = unspared_choices(collection, clustering, places)
    going = {place: choice for choice in choices for place in choice.dropped}
    return going, URLS.kept_among(collection.keyspace_id, places) - going.keys()


def _doubts(collection: Collection, clustering: Clustering, places: set[int]) -> dict[int, str]:
    bare = plain_urls_among(collection, places) if clustering.purpose == "pages" else ()
    rows = bulk.rows_at(PageMatch, clustering.pk, places, "stand_in", "reason")
    return dict.fromkeys(bare, NO_RESPONSE) | {p: why * (to == p) for p, to, why in rows}
