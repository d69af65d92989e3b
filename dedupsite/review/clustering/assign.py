"""Assigns a collection's URLs to their groups: one for each kind of cluster."""

from collections.abc import Collection as Several
from typing import NamedTuple

from dedupsite.catalog.models import Collection
from dedupsite.catalog.records import addresses_at, text_numbers
from dedupsite.db import bulk
from dedupsite.review import sql
from dedupsite.review.clustering import groups
from dedupsite.review.clustering.groups import SIMHASH, TEMPLATE, MemberRow, clusterable, group_key
from dedupsite.review.clustering.text_groups import leaders_of, reassign_texts, text_group
from dedupsite.review.models import Clustering, Crowded, OpenPart, PageMatch, UrlMatch
from filters.rules import Rules
from filters.urls.fingerprints import fingerprint, short_key
from similarity.urls.kinds import KINDS
from similarity.urls.shapes import Shaper
from similarity.urls.templates import Draft, Tally, draft_of, limit_of

# A template depends on the rest of the list, and simhash has its own matching.
_ALONE = [kind for kind in KINDS.values() if kind.mark not in (TEMPLATE, SIMHASH)]


class Assigned(NamedTuple):
    """Rows in key order, in which workers lock them without deadlock."""

    members: list[MemberRow]
    open_parts: list[bulk.Row]
    crowded: list[tuple[bytes]]  # The contexts that these URLs crowd by themselves.

    def store(self, clustering: Clustering) -> None:
        groups.store_members(clustering, self.members)
        columns = "place context value_key most group_key names_key"
        again = bulk.or_update("clustering_id, place, context, value_key", "group_key names_key")
        bulk.insert(OpenPart, clustering.pk, columns, self.open_parts, again)
        bulk.insert(Crowded, clustering.pk, "context", self.crowded, bulk.or_skip(Crowded))


def row_of_match(place: int, leader: int, group: bytes) -> MemberRow:
    return groups.row_with_role(
        group, groups.LEADING if place == leader else groups.FOLLOWING, place
    )


class Assigner:
    """Works out groups from stored records, by the rules and settings of one clustering."""

    def __init__(self, clustering: Clustering) -> None:
        self.clustering = clustering
        self.rules = Rules.from_json(clustering.rules)
        self._crowded: set[str] = set()  # Those met so far. A context never ceases to be one.
        self.shaper = Shaper(clustering.shape_options, self.rules, self._crowded)

    def canonicals(self, places: Several[int]) -> dict[int, str]:
        """Return the canonical URL of each valid record that has one and is still at its place."""
        urls, canonical = addresses_at(self.clustering.collection_id, places), self.rules.canonical
        return {place: canonical(url) for place, url in urls.items()}

    def drafts_of(self, canonicals: Several[str]) -> list[Draft]:
        """Afterwards, the shaper knows which of their contexts are crowded."""
        drafts = [draft_of(self.shaper, canonical) for canonical in canonicals]
        contexts = {part.context for draft in drafts for part in draft.open} - self._crowded
        unknown = {fingerprint(context): context for context in contexts}
        self._crowded.update(map(unknown.__getitem__, sql.crowded_among(self.clustering, unknown)))
        return drafts

    def assign(self, canonicals: dict[int, str], counting: bool = False) -> Assigned:
        """With `counting`, they all belong in groups, and the caller must store the result."""
        members = []
        for place, canonical in canonicals.items():
            weight = groups.weight_of(place)
            for mark, shape, by_names, _ in _ALONE:
                address, names = shape(self.shaper, canonical)
                key, text = groups.stored_names(names) if by_names else (0, "")
                members.append(MemberRow(group_key(address, mark), key, place, weight, text))
        templates = self.assign_templates(canonicals, counting)
        return templates._replace(members=sorted(members + templates.members))

    def assign_templates(self, canonicals: dict[int, str], counting: bool = False) -> Assigned:
        drafts, tally, crowded = self.drafts_of(canonicals.values()), Tally(), self._crowded
        for draft in drafts if counting else ():
            tally.add(draft)
        found = sorted((fingerprint(context),) for context in tally.crowded - crowded)
        crowded |= tally.crowded
        members, parts = [], set[bulk.Row]()
        for place, draft in zip(canonicals, drafts, strict=True):
            address, names = draft.shape(crowded)
            group, (key, text) = group_key(address, TEMPLATE), groups.stored_names(names)
            members.append(MemberRow(group, key, place, groups.weight_of(place), text))
            for context, value, _, _ in draft.open:
                if context not in crowded:
                    own = (place, fingerprint(context), short_key(value), limit_of(context))
                    parts.add((*own, group, key))
        return Assigned(sorted(members), sorted(parts), found)

    def rows_of(self, places: Several[int]) -> list[MemberRow]:
        """Return the rows of these places in every kind of URL cluster."""
        return self.assign(self.canonicals(places)).members + self._matched(places)

    def texts_at(self, places: Several[int]) -> set[int]:
        return set(text_numbers(self.clustering.collection_id, places).values())

    def groups_of(self, places: Several[int]) -> set[bytes]:
        leaders = leaders_of(self.clustering, self.texts_at(places)).values()
        return {*(row.group_key for row in self.rows_of(places)), *map(text_group, leaders)}

    def leave_open_templates(self, places: Several[int]) -> set[bytes]:
        """Take the places out of the templates that a crowded context would change. Return them."""
        rows = bulk.rows_at(OpenPart, self.clustering.pk, places, "group_key", "names_key")
        sql.delete_members(self.clustering, [(group, key, place) for place, group, key in rows])
        bulk.delete_at(OpenPart, self.clustering.pk, {place for place, _, _ in rows})
        return {group for _, group, _ in rows}

    def reassign(self, collection: Collection, places: Several[int]) -> None:
        """Take a few places out of their groups, and put back those that belong there now."""
        canonicals, matched = self.canonicals(places), self._matched(places)
        belonging = set(clusterable(collection, places))
        self.leave_open_templates(places)
        rows = self.assign(canonicals).members + matched
        sql.delete_members(self.clustering, [row[:3] for row in rows])
        staying = {place: url for place, url in canonicals.items() if place in belonging}
        self.assign(staying).store(self.clustering)
        groups.store_members(self.clustering, [row for row in matched if row.place in belonging])
        leaders = leaders_of(self.clustering, self.texts_at(places))
        reassign_texts(collection, self.clustering, leaders, leaders)

    def _matched(self, places: Several[int]) -> list[MemberRow]:
        """Return the places' rows in the kinds of URL cluster that have a leader."""
        matches = bulk.rows_at(UrlMatch, self.clustering.pk, places, "leader", "group_key")
        pages = bulk.rows_at(PageMatch, self.clustering.pk, places, "page")
        matches += [(place, page, groups.page_group(page)) for place, page in pages]
        return [row_of_match(*match) for match in matches]
