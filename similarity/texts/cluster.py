"""Clusters texts in memory."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import compress, count
from typing import NamedTuple

import numpy as np

from filters.compiling import Array
from similarity.lsh.matching import Leaders, Match
from similarity.lsh.methods import Method
from similarity.lsh.recent import RecentSets
from similarity.lsh.signatures import sign
from similarity.texts.boilerplate import LEAST_TEXTS, NONE, boilerplate_of, own_shingles, sample_of
from similarity.texts.shingles import in_lots
from similarity.texts.words import Runs

_MOST_EXPECTED = 2_000_000  # shingles


class TextMember(NamedTuple):
    """A text's position in the input, and how near it is to the representative."""

    position: int
    similarity: float
    distance: int


@dataclass(frozen=True)
class TextCluster:
    """`members` are in input order, and include the representative."""

    representative: int
    members: list[TextMember]

    def renumbered(self, positions: Sequence[int]) -> "TextCluster":
        members = sorted(m._replace(position=positions[m.position]) for m in self.members)
        return TextCluster(positions[self.representative], members)


def cluster_texts(
    texts: Iterable[str],
    method: str = "combined",
    threshold: float | None = None,
    *,
    hosts: Iterable[str | None] | None = None,
) -> list[TextCluster]:
    """Return the clusters of near-copies, the largest first.

    Each member meets the threshold against the representative: a Jaccard similarity (0.5) for
    "combined", a Hamming distance (3) for "simhash". `hosts` names each text's site, if it has
    one, so that the site's boilerplate does not count.
    """
    chosen = Method.of(method, threshold)
    if isinstance(texts, str) or isinstance(hosts, str):
        raise TypeError("texts and hosts must be lists of strings, not one string")
    given = list(texts)
    sites = [None] * len(given) if hosts is None else list(hosts)
    if len(sites) != len(given):
        raise ValueError(f"there are {len(given)} texts but {len(sites)} hosts")
    numbers: dict[str, int] = {}
    own_hosts: list[str | None] = []
    for position, text in enumerate(given):
        if not isinstance(text, str):
            raise TypeError(f"text {position} must be str, not {type(text).__name__}")
        if numbers.setdefault(text, len(numbers)) == len(own_hosts):
            own_hosts.append(sites[position])
    distinct = list(numbers)
    source = Texts(distinct.__getitem__, list(map(len, distinct)), own_hosts)
    return clusters_of(list(map(numbers.__getitem__, given)), source, chosen)


class Texts(NamedTuple):
    """Distinct texts, numbered in the order of their first use. `load` may read one from a disk."""

    load: Callable[[int], str]
    lengths: Sequence[int]
    hosts: Sequence[str | None]


def clusters_of(numbers: Sequence[int], texts: Texts, method: Method) -> list[TextCluster]:
    """`numbers` has the text at each position, or -1 where there is none."""
    matches = _matches(texts, method)
    uses = np.bincount(np.asarray(numbers, np.int64) + 1, minlength=1)[1:]
    clustered = {
        *np.flatnonzero(uses > 1).tolist(),
        *matches,
        *(m.leader for m in matches.values()),
    }
    groups: defaultdict[int, list[TextMember]] = defaultdict(list)
    for position in compress(count(), map(clustered.__contains__, numbers)):
        leader, similarity, distance = matches.get(numbers[position]) or (numbers[position], 1.0, 0)
        groups[leader].append(TextMember(position, similarity, distance))
    # A leader comes before all that it leads.
    clusters = [TextCluster(members[0].position, members) for members in groups.values()]
    return sorted(clusters, key=lambda cluster: -len(cluster.members))


class _Sets:
    """Has the sets of the lot in hand, and makes those of earlier leaders again, together."""

    def __init__(self, texts: Texts) -> None:
        self._load, self._boilerplates = texts.load, _boilerplates(texts)
        self._lot, self._own = range(0), Runs(NONE, NONE)
        self._expected: dict[int, Array] = {}
        self._recent = RecentSets(self._made)

    def next_lot(self, lot: list[str]) -> tuple[range, Runs]:
        self._lot = range(self._lot.stop, self._lot.stop + len(lot))
        self._own = own_shingles(lot, self._boilerplates[self._lot.start : self._lot.stop])
        return self._lot, self._own

    def expect(self, numbers: Sequence[int]) -> None:
        wanted = [n for n in sorted({*numbers}.difference(self._lot)) if n not in self._recent]
        self._expected, done = {}, 0
        for lot in in_lots(map(self._load, wanted)):
            some = wanted[done : (done := done + len(lot))]
            sets = own_shingles(lot, [self._boilerplates[number] for number in some])
            self._expected.update(zip(some, map(sets.run, count()), strict=False))
            if sum(map(len, self._expected.values())) > _MOST_EXPECTED:
                break

    def sorted_set(self, number: int) -> Array:
        return self._recent[number]

    def _made(self, number: int) -> Array:
        if number in self._lot:
            return np.sort(self._own.run(number - self._lot.start))
        if number in self._expected:
            return np.sort(self._expected[number])
        return np.sort(own_shingles([self._load(number)], [self._boilerplates[number]]).hashes)


def _boilerplates(texts: Texts) -> list[Array]:
    by_host = defaultdict[str | None, "array[int]"](lambda: array("q"))
    for number, host in enumerate(texts.hosts):
        by_host[host].append(number)
    found = {}
    for host, own in by_host.items():
        if host and len(own) >= LEAST_TEXTS:
            sample = sample_of(len(own), sum(map(texts.lengths.__getitem__, own)))
            found[host] = boilerplate_of(texts.load(own[n]) for n in sample)
    return [found.get(host or "", NONE) for host in texts.hosts]


def _matches(texts: Texts, method: Method) -> dict[int, Match]:
    source, matches = _Sets(texts), {}
    leaders = Leaders(method, source)
    for lot in in_lots(map(texts.load, range(len(texts.lengths)))):
        numbers, sets = source.next_lot(lot)
        matches.update(leaders.match(numbers, sign(sets, method))[0])
    return matches
