"""Assigns a collection's URLs to their groups: one for each kind of cluster."""

from collections.abc import Collection as Several
from functools import cached_property

from dedupsite.catalog.models import Collection
from dedupsite.catalog.records import addresses_at, text_numbers
from dedupsite.db import bulk
from dedupsite.review.clustering import groups
from dedupsite.review.clustering.groups import (
    BOTH,
    PARAMS,
    TEMPLATE,
    MemberRow,
    clusterable,
    group_key,
)
from dedupsite.review.clustering.text_groups import leaders_of, reassign_texts, text_group
from dedupsite.review.models import Clustering, Crowded, Member, PageMatch, UrlMatch
from filters.rules import Rules
from similarity.urls.kinds import KINDS
from similarity.urls.shapes import Shaper
from similarity.urls.templates import template_of

# Params and template can share a row, and simhash has its own matching.
_APART = [kind for kind in KINDS.values() if kind.mark not in (PARAMS, TEMPLATE, groups.SIMHASH)]


def rows_for(shaper: Shaper, canonicals: dict[int, str]) -> list[MemberRow]:
    """Return each URL's rows in key order, in which workers lock them without deadlock."""
    rows = []
    for place, canonical in canonicals.items():
        origin, path, fixed, names = shaper.parts(canonical)
        (key, text), weight = groups.stored_names(names), groups.weight_of(place)
        template = template_of(shaper, origin, path)
        mark = BOTH if template == path else PARAMS
        rows.append(MemberRow(group_key(origin + path + fixed, mark), key, place, weight, text))
        if template != path:
            group = group_key(origin + template + fixed, TEMPLATE)
            rows.append(MemberRow(group, key, place, weight, text))
        for mark, shape, by_names in _APART:
            address, names = shape(shaper, canonical)
            key, text = groups.stored_names(names) if by_names else (0, "")
            rows.append(MemberRow(group_key(address, mark), key, place, weight, text))
    return sorted(rows)


def row_of_match(place: int, leader: int, group: bytes) -> MemberRow:
    return groups.row_with_role(
        group, groups.LEADING if place == leader else groups.FOLLOWING, place
    )


class Assigner:
    """Works out groups from stored records, by the rules and settings of one clustering."""

    def __init__(self, clustering: Clustering) -> None:
        self.clustering = clustering
        self._rules = Rules.from_json(clustering.rules)

    @cached_property
    def shaper(self) -> Shaper:
        contexts = Crowded.objects.filter(clustering=self.clustering)
        crowded = set(contexts.values_list("context", flat=True)) if self.clustering.slugs else ()
        return Shaper(self.clustering.significant, self._rules, crowded)

    def canonicals(self, places: Several[int]) -> dict[int, str]:
        """Return the canonical URL of each valid record that has one and is still at its place."""
        urls, canonical = addresses_at(self.clustering.collection_id, places), self._rules.canonical
        return {place: canonical(url) for place, url in urls.items()}

    def rows_of(self, places: Several[int]) -> list[MemberRow]:
        """Return the rows of these places in every kind of URL cluster."""
        matches = bulk.rows_at(UrlMatch, self.clustering.pk, places, "leader", "group_key")
        judged = places if self.clustering.page_counts else ()
        pages = bulk.rows_at(PageMatch, self.clustering.pk, judged, "page", "clustered")
        matches += [(place, page, groups.page_group(page)) for place, page, joins in pages if joins]
        return rows_for(self.shaper, self.canonicals(places)) + [row_of_match(*m) for m in matches]

    def texts_at(self, places: Several[int]) -> set[int]:
        return set(text_numbers(self.clustering.collection_id, places).values())

    def groups_of(self, places: Several[int]) -> set[bytes]:
        leaders = leaders_of(self.clustering, self.texts_at(places)).values()
        return {*(row.group_key for row in self.rows_of(places)), *map(text_group, leaders)}

    def reassign(self, collection: Collection, places: Several[int]) -> None:
        """Take a few places out of their groups, and put back those that belong there now."""
        rows, belonging = list(self.rows_of(places)), set(clusterable(collection, places))
        for row in rows:
            key = {"group_key": row.group_key, "names_key": row.names_key, "place": row.place}
            Member.objects.filter(clustering=self.clustering, **key).delete()
        groups.store_members(self.clustering, [row for row in rows if row.place in belonging])
        leaders = leaders_of(self.clustering, self.texts_at(places))
        reassign_texts(collection, self.clustering, leaders, leaders)
