"""Files a collection's URLs under their groups: one for each kind of cluster."""

from collections.abc import Collection as Several
from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import NamedTuple
from zlib import crc32

from dedupsite.catalog import bulk
from dedupsite.catalog.models import Collection, Record, RecordDetail, Upload, Url
from dedupsite.catalog.sql import places_of
from dedupsite.review.models import Action, Clustering, Crowded, Decision, Member
from filters.absolute import absolute_url
from filters.fingerprints import fingerprint
from filters.rules import Rules
from similarity.shapes import Names, Shaper, spelled_names

# The last byte of a group's key. A path with no id has the same members as params and as template.
PARAMS, TEMPLATE, VARIANT, BOTH = b"p", b"t", b"v", b"b"
KIND_OF = {PARAMS: "params", TEMPLATE: "template", VARIANT: "variant", BOTH: "params"}


class Filed(NamedTuple):
    group_key: bytes
    names_key: int
    place: int
    weight: int
    names: str


def short_key(text: str) -> int:
    return int.from_bytes(fingerprint(text)[:8], "big", signed=True)


@lru_cache(maxsize=4096)
def stored_names(names: Names) -> tuple[int, str]:
    # Ended, not joined, by `&`: the empty name is not the same as no name.
    text = "".join(f"{name}&" for name in names)
    return short_key(text), text


def group_keys(address: str, kind: str) -> list[bytes]:
    """Return the keys that a group of this kind and address can have."""
    return [fingerprint(address)[:15] + mark for mark, its in KIND_OF.items() if its == kind]


def names_from(text: str) -> Names:
    return tuple(text.split("&")[:-1])


def rows_for(shaper: Shaper, canonicals: dict[int, str]) -> list[Filed]:
    """Return each URL's rows in key order, in which workers lock them without deadlock."""
    rows = []
    for place, canonical in canonicals.items():
        path, template, variant, names = shaper.addresses(canonical)
        digest, (key, text) = fingerprint(path)[:15], stored_names(names)
        weight = crc32(canonical.encode()) >> 1
        rows.append(Filed(fingerprint(variant)[:15] + VARIANT, 0, place, weight, ""))
        rows.append(
            Filed(digest + (BOTH if template == path else PARAMS), key, place, weight, text)
        )
        if template != path:
            rows.append(Filed(fingerprint(template)[:15] + TEMPLATE, key, place, weight, text))
    return sorted(rows)


class Filer:
    """Works out groups from stored records, by the rules and settings of one clustering."""

    def __init__(self, clustering: Clustering) -> None:
        self.clustering = clustering
        self._rules = Rules.from_json(clustering.rules)

    @cached_property
    def shaper(self) -> Shaper:
        contexts = Crowded.objects.filter(clustering=self.clustering)
        crowded = set(contexts.values_list("context", flat=True)) if self.clustering.slugs else ()
        return Shaper(spelled_names(self.clustering.significant), crowded)

    def canonicals(self, places: Several[int]) -> dict[int, str]:
        """Return the canonical URL of each valid record that is still at one of these places."""
        rows = bulk.rows_at(Record, self.clustering.collection_id, places, "upload_id", "text")
        uploads = Upload.objects.only("options").in_bulk({upload for _, upload, _ in rows})
        bases = {pk: upload.base for pk, upload in uploads.items()}
        canonical = self._rules.canonical
        return {place: canonical(absolute_url(text, bases.get(u))) for place, u, text in rows}

    def filed(self, places: Several[int]) -> list[Filed]:
        return rows_for(self.shaper, self.canonicals(places))

    def groups_of(self, places: Several[int]) -> set[bytes]:
        return {row.group_key for row in self.filed(places)}

    def store(self, rows: list[Filed]) -> None:
        columns = " ".join(Filed._fields)
        bulk.insert(Member, self.clustering.pk, columns, rows, bulk.or_skip(Member))

    def refile(self, collection: Collection, places: Several[int]) -> None:
        """Take a few places out of their groups, and put back those that belong there now."""
        rows, belonging = list(self.filed(places)), set(clusterable(collection, places))
        for row in rows:
            key = {"group_key": row.group_key, "names_key": row.names_key, "place": row.place}
            Member.objects.filter(clustering=self.clustering, **key).delete()
        self.store([row for row in rows if row.place in belonging])


def clusterable(collection: Collection, places: Several[int]) -> list[int]:
    """Return the places that hold a URL which is a plain GET and was not taken out."""
    if not places:
        return []
    urls = {place for (place,) in bulk.rows_at(Url, collection.keyspace_id, places)}
    details = bulk.rows_at(RecordDetail, collection.pk, urls, "method", "LENGTH(body)")
    requests = {place for place, method, size in details if method != "GET" or size}
    return sorted(urls - requests - taken_out(collection))


def taken_out(collection: Collection) -> set[int]:
    decisions = Decision.objects.filter(
        collection=collection, action=Action.TAKE_OUT, undone_at=None
    )
    return {*places_of_urls(collection, decisions.values_list("member", flat=True))}


def places_of_urls(collection: Collection, urls: Iterable[str]) -> list[int]:
    """Return where those of the URLs that the collection holds are, under its present rules."""
    digests = {fingerprint(collection.rules.canonical(url)) for url in urls if url}
    return list(places_of(collection.keyspace_id, digests).values())
