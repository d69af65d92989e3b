"""The pages' share of a clustering run: each URL's verdict and advice, as `clean` finds them.

Any new response can change what is known of a whole site, so all URLs are judged again together.
"""

from collections import Counter
from functools import partial
from typing import NamedTuple

from dedupsite.catalog.collections import lock_collection
from dedupsite.catalog.decisions import keep_again
from dedupsite.catalog.models import NO_STAND_IN, Collection, Url
from dedupsite.catalog.records import MOST_URLS, has_responses, outlines_at, visits_at
from dedupsite.db import bulk
from dedupsite.jobs.lease import Lease
from dedupsite.review.clustering import groups
from dedupsite.review.clustering.assign import Assigner, row_of_match
from dedupsite.review.clustering.findings import store_findings
from dedupsite.review.models import Clustering, PageMatch
from filters.batches import batched
from similarity.audit.survey import Survey
from similarity.pages.evidence import NO_RESPONSE

_MOST_UNASKED = 20_000  # More bare URLs are judged only if a setting or the purpose asks for it.
_PLACES_A_STEP = 2000


class _Row(NamedTuple):
    page: int
    evidence: str
    content: int
    title: int
    stand_in: int
    reason: str
    clustered: bool


def judge_pages(lease: Lease, clustering: Clustering, mark: bool) -> None:
    """Store what has changed. With `mark`, note its groups as out of date. It is safe to repeat."""
    if clustering.judged == clustering.last_place:
        return
    collection = Collection.objects.get(pk=clustering.collection_id)
    clustered = clustering.pages or has_responses(collection)
    asked = clustered or clustering.purpose != "pages"
    urls = sum(upload.new - upload.forgotten for upload in collection.uploads.all())
    rows, counts, survey = dict[int, _Row](), dict[str, int](), None
    if urls <= (MOST_URLS if asked else _MOST_UNASKED):
        rows, survey = _judged(collection, clustering, clustered)
        going = sum(row.stand_in != place for place, row in rows.items())
        counts = {"urls": urls, "kept": urls - going, "responses": has_responses(collection)}
    stored = PageMatch.objects.filter(clustering=clustering).values_list("place", flat=True)
    clustering.page_counts = counts or clustering.page_counts
    for places in batched(sorted({*stored, *rows}), _PLACES_A_STEP):
        with lease.step(advances=False):
            locked = lock_collection(collection.pk).collection
            _replace(locked, clustering, places, rows, mark)
    store_findings(lease, clustering, survey)
    with lease.step(advances=False):
        clustering.judged, clustering.page_counts = clustering.last_place, counts
        clustering.save(update_fields=["judged", "page_counts"])


def ranks_in(collection: Collection, clustering: Clustering, prefer: str) -> dict[int, int]:
    """Return each URL's rank in the order of preference, by place."""
    from similarity.pages.find import find_pages

    visits = visits_at(collection, _places(collection, clustering))
    load = partial(outlines_at, collection.pk)
    verdicts = find_pages(list(visits.values()), load, collection.rules, prefer)
    return {place: verdict.rank for place, verdict in zip(visits, verdicts, strict=True)}


def _places(collection: Collection, clustering: Clustering) -> list[int]:
    urls = Url.objects.filter(keyspace=collection.keyspace_id, place__lte=clustering.last_place)
    return list(urls.order_by("place").values_list("place", flat=True))


def _judged(
    collection: Collection, clustering: Clustering, clustered: bool
) -> tuple[dict[int, _Row], Survey]:
    from similarity.pages.advice import advise
    from similarity.pages.find import find_pages

    by_place, rules = visits_at(collection, _places(collection, clustering)), collection.rules
    places, visits = list(by_place), list(by_place.values())
    load = partial(outlines_at, collection.pk)
    verdicts = find_pages(visits, load, rules, clustering.prefer)
    advice = advise(visits, verdicts, clustering.purpose, rules, clustering.shape_options)
    sizes, rows = Counter(verdict.page for verdict in verdicts), {}
    for place, (page, evidence, _, *marks), (to, reason) in zip(
        places, verdicts, advice, strict=True
    ):
        stand_in, joins = NO_STAND_IN if to is None else places[to], sizes[page] > 1
        if joins or stand_in != place or evidence != NO_RESPONSE:
            own = (places[page], evidence, *marks, stand_in, reason, joins and clustered)
            rows[place] = _Row._make(own)
    return rows, Survey(visits, verdicts, load, rules, range(len(visits)), {})


def _replace(
    collection: Collection,
    clustering: Clustering,
    places: list[int],
    new: dict[int, _Row],
    mark: bool,
) -> None:
    found = bulk.rows_at(PageMatch, clustering.pk, places, *_Row._fields)
    old = {place: _Row(*values) for place, *values in found}
    if not (changed := [place for place in places if old.get(place) != new.get(place)]):
        return
    left: dict[bytes, list[int]] = {}
    for place in changed:
        if place in old and old[place].clustered:
            left.setdefault(groups.page_group(old[place].page), []).append(place)
    for group, leaving in left.items():
        groups.remove_members(clustering, group, leaving)
    bulk.delete_at(PageMatch, clustering.pk, old.keys() & changed)
    rows = {place: new[place] for place in changed if place in new}
    bulk.insert(
        PageMatch,
        clustering.pk,
        " ".join(["place", *_Row._fields]),
        [(p, *r) for p, r in rows.items()],
    )
    joining = groups.clusterable(collection, [p for p, row in rows.items() if row.clustered])
    members = [row_of_match(p, rows[p].page, groups.page_group(rows[p].page)) for p in joining]
    groups.store_members(clustering, sorted(members))
    # A later crawl may show that what advice dropped is a page after all.
    keep_again(collection, [place for place, row in rows.items() if row.stand_in == place])
    if mark:
        groups.mark_dirty(clustering, {*left, *Assigner(clustering).groups_of(changed)})
