"""The clusters of the kind `page`, which follow the verdicts of the analysis."""

from collections import defaultdict
from collections.abc import Collection as Several

from dedupsite.catalog.collections import lock_collection
from dedupsite.catalog.models import Collection, UrlVerdict
from dedupsite.db import bulk
from dedupsite.jobs.lease import Lease
from dedupsite.review.clustering import groups
from dedupsite.review.clustering.assign import row_of_match
from dedupsite.review.models import Clustering, PageMatch

PLACES_PER_STEP = 3000


def add_pages(lease: Lease, clustering: Clustering, first: int, last: int, mark: bool) -> None:
    """Group the URLs at these places. With `mark`, note the groups as out of date."""
    verdicts = UrlVerdict.objects.filter(keyspace=clustering.collection.keyspace_id)
    judged = verdicts.filter(place__lte=last).order_by("place").values_list("place", flat=True)
    after = first - 1
    while places := list(judged.filter(place__gt=after)[:PLACES_PER_STEP]):
        with lease.step(advances=False):
            changed = update_pages(
                lock_collection(clustering.collection_id).collection, clustering, places
            )
            groups.mark_dirty(clustering, changed if mark else set())
        after = places[-1]


def update_pages(
    collection: Collection, clustering: Clustering, places: Several[int]
) -> set[bytes]:
    """Put the URLs in the groups of their pages, and return the groups that they left or are in."""
    judged = bulk.rows_at(UrlVerdict, collection.keyspace_id, places, "page")
    pages = {place: page for place, page in judged if page != place}
    pages = {page: page for page in pages.values()} | pages
    old = dict(bulk.rows_at(PageMatch, clustering.pk, {*places, *pages}, "page"))
    # A representative stays in its own group, since its copies may not be among these places.
    new = {place: page for place, page in old.items() if page == place} | pages
    changed, leaving = {place for place, _ in old.items() ^ new.items()}, defaultdict(list)
    for place in changed & old.keys():
        leaving[groups.page_group(old[place])].append(place)
    for group, members in leaving.items():
        groups.remove_members(clustering, group, members)
    bulk.delete_at(PageMatch, clustering.pk, changed & old.keys())
    added = sorted(changed & new.keys())
    bulk.insert(PageMatch, clustering.pk, "place page", [(place, new[place]) for place in added])
    joining = groups.clusterable(collection, added)
    rows = (row_of_match(place, new[place], groups.page_group(new[place])) for place in joining)
    groups.store_members(clustering, sorted(rows))
    return {*leaving, *map(groups.page_group, new.values())}
