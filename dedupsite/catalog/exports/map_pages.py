"""How a migration map's pages and counts are stored, and reading them back with the corrections."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from hashlib import blake2b
from pathlib import PurePath
from typing import NamedTuple

from django.db.models import QuerySet
from django.utils.translation import gettext_noop

from dedupsite.catalog.models import MapCorrection, MappedPage, MigrationMap
from dedupsite.catalog.records.documents import compressed, decompressed
from dedupsite.writers import FORMATS, ExportFailed, Rows, pieces_of
from filters.urls.canonical import canonical_url, host_of
from similarity.audit.servers import count_left_out
from similarity.migration.moves import COLUMNS, Address, Move, Preview

MAP_FORMAT = 1  # Raise it when a stored move or count changes. Older maps are then made again.
MAP_DOWNLOADS = ("nginx", "apache", "csv", "xlsx", "jsonl")
NOT_MADE = gettext_noop("the map is not ready; wait for its job, or make it again")
_PAGES_A_QUERY = 1000

State = MappedPage.State


@dataclass
class MapCounts:
    doubtful: int = 0
    confident: int = 0
    corrected: int = 0
    rows: int = 0  # Old addresses.
    redirects: int = 0
    left_out: int = 0  # Further redirects, which a server cannot take.
    hosts: dict[str, int] = field(default_factory=dict)  # How many redirects lead to each.

    def add(self, move: Move, state: State, times: int = 1) -> None:
        """With -1 it takes the page out again."""
        found, name = list(move.redirects()), state.name.lower()
        left_out = count_left_out(found)
        setattr(self, name, getattr(self, name) + times)
        self.rows += times * len(move.addresses)
        self.redirects += times * (len(found) - left_out)
        self.left_out += times * left_out
        if found:
            host = host_of(canonical_url(found[0].target))
            if count := self.hosts.pop(host, 0) + times * len(found):
                self.hosts[host] = count

    @property
    def commonest_hosts(self) -> list[str]:
        return [host for host, _ in Counter(self.hosts).most_common()]


class MapEntry(NamedTuple):
    number: int
    matched: Move
    correction: MapCorrection | None

    @property
    def move(self) -> Move:
        if self.correction:
            return self.matched.corrected(self.correction.to or None)
        return self.matched

    @property
    def state(self) -> State:
        if self.correction:
            return State.CORRECTED
        return State.CONFIDENT if self.matched.to else State.DOUBTFUL


def url_key(url: str) -> bytes:
    return blake2b(url.encode(errors="surrogatepass"), digest_size=16).digest()


def packed(move: Move) -> bytes:
    return bytes(compressed(json.dumps(move, ensure_ascii=False)))


def _unpacked(stored: bytes) -> Move:
    page, addresses, to, candidates, confidence, reason = json.loads(decompressed(stored))
    addresses, candidates = [Address(*a) for a in addresses], [Preview(*c) for c in candidates]
    return Move(Preview(*page), addresses, to, candidates, confidence, reason)


def map_counts(found: MigrationMap) -> MapCounts | None:
    """Return None unless the map is whole and can be read."""
    return MapCounts(**found.counts) if found.counts and found.format == MAP_FORMAT else None


def whole_counts(found: MigrationMap) -> MapCounts:
    if counts := map_counts(found):
        return counts
    raise ExportFailed(NOT_MADE)


def pages_in(found: MigrationMap, state: State) -> QuerySet[MappedPage]:
    """Page through them by rank and number."""
    return MappedPage.objects.filter(map=found, state=state)


def map_entries(found: MigrationMap, numbers: Iterable[int]) -> list[MapEntry]:
    """Return them by rank. Where rules have merged corrected pages, the latest correction holds."""
    numbers = list(numbers)
    own = found.corrections.filter(number__in=numbers).select_related("user").order_by("pk")
    corrections = {correction.number: correction for correction in own}
    pages = MappedPage.objects.filter(map=found, number__in=numbers)
    rows = sorted(pages.values_list("rank", "number", "move"))
    return [MapEntry(n, _unpacked(bytes(move)), corrections.get(n)) for _, n, move in rows]


def map_file(found: MigrationMap, format_name: str) -> tuple[Iterator[bytes], str]:
    """Return a download's pieces and its name. They end in ExportFailed if it is made again."""
    counts = whole_counts(found)
    pages = counts.doubtful + counts.confident + counts.corrected
    rows = (row for move in _moves(found, pages) for row in move.rows())
    redirects = (each for move in _moves(found, pages) for each in move.redirects())
    names = (PurePath(upload.name.removesuffix(".gz")).stem for upload in (found.old, found.new))
    name = f"{'-to-'.join(names)}.{FORMATS[format_name].extension}"
    return pieces_of(Rows("migration", COLUMNS, rows, redirects=redirects), format_name), name


def _moves(found: MigrationMap, pages: int) -> Iterator[Move]:
    same = MigrationMap.objects.filter(pk=found.pk, state=found.state, counts__isnull=False)
    for first in range(0, pages, _PAGES_A_QUERY):
        numbers = range(first, min(pages, first + _PAGES_A_QUERY))
        entries = map_entries(found, numbers)
        if len(entries) < len(numbers) or not same.exists():
            raise ExportFailed(NOT_MADE)
        yield from (entry.move for entry in sorted(entries, key=lambda entry: entry.number))
