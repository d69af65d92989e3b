"""Takes off the stored list what the verdicts drop and no decision keeps, and puts the rest back.

It depends only on the verdicts and the decisions, never on what was dropped before.
"""

from collections import defaultdict
from collections.abc import Collection as Several
from collections.abc import Mapping

from dedupsite.catalog.decisions import DOCUMENTS, URLS, set_analysis_drops
from dedupsite.catalog.models import NO_STAND_IN, Collection, UrlVerdict
from dedupsite.catalog.records import fetched_documents
from dedupsite.catalog.verdicts import routes_of, stored_verdicts
from dedupsite.db import bulk
from dedupsite.review.analysis.decisions import decisions_at
from dedupsite.review.protected import chosen_documents
from filters.batches import batched
from similarity.analysis.results import Removal

PLACES_PER_QUERY = 3000


def update_drops(collection: Collection, places: Several[int]) -> set[int]:
    """Do so for the URLs of these records, and return the places that changed.

    The caller holds the lock.
    """
    keyspace = collection.keyspace_id
    urls = {*URLS.firsts(keyspace, places).values()}
    verdicts = stored_verdicts(keyspace, urls)
    stand_ins = {verdict.stand_in for verdict in verdicts.values() if verdict.stand_in}
    decisions = decisions_at(collection, verdicts.keys() | stand_ins)
    removals = {
        place: removal
        for place, verdict in verdicts.items()
        if (removal := decisions.removal(place, verdict.stand_in, verdict.reason))
    }
    drops = {place: removal.stand_in or NO_STAND_IN for place, removal in removals.items()}
    changed = set_analysis_drops(URLS, keyspace, urls, drops)
    return changed | _update_documents(collection, verdicts.keys(), removals)


def update_drops_with_copies(collection: Collection, places: Several[int]) -> set[int]:
    """Also for the URLs that these stand for, which stay if their stand-in is excluded."""
    verdicts = UrlVerdict.objects.filter(keyspace=collection.keyspace_id, stand_in__in=places)
    everything = {*places, *verdicts.values_list("place", flat=True)}
    batches = batched(sorted(everything), PLACES_PER_QUERY)
    return {place for some in batches for place in update_drops(collection, some)}


def _update_documents(
    collection: Collection, urls: Several[int], removals: Mapping[int, Removal]
) -> set[int]:
    """A fetched page has one document, its latest, and that goes where its URL does."""
    keyspace = collection.keyspace_id
    stand_ins = {removal.stand_in for removal in removals.values() if removal.stand_in}
    fetched = bulk.rows_at(UrlVerdict, keyspace, {*urls, *stand_ins}, "response_place")
    response_places = {url: place for url, place in fetched if place}
    versions: defaultdict[int, list[int]] = defaultdict(list)
    routes = routes_of(keyspace, response_places)
    documents = fetched_documents(collection, response_places)
    of_routes = {each.document for each in documents if each.place in routes and each.url in urls}
    # An error page never replaces a page, and the order of upload is not always that of time.
    for each in sorted(
        (each for each in documents if each.place not in routes),
        key=lambda each: (each.is_whole_page, each.place == response_places[each.url], each.place),
    ):
        versions[each.url].append(each.document)
    latest = {url: documents[-1] for url, documents in versions.items()}
    drops: dict[int, int] = {}
    for url in versions.keys() & urls:
        drops |= {older: latest[url] for older in versions[url] if older != latest[url]}
        stand_in = removals[url].stand_in if url in removals else url
        if stand_in is None:
            drops[latest[url]] = NO_STAND_IN
        elif stand_in != url and stand_in in latest:
            drops[latest[url]] = latest[stand_in]
    for chosen in chosen_documents(collection) if drops else ():
        drops.pop(chosen, None)
    judged = {document for url in versions.keys() & urls for document in versions[url]}
    drops = {document: to for document, to in drops.items() if document not in of_routes}
    return set_analysis_drops(DOCUMENTS, keyspace, judged | of_routes, drops)
