"""Clusters texts in memory."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from filters.compiling import Array
from similarity.lsh.matching import Leaders, Match
from similarity.lsh.methods import Method
from similarity.lsh.recent import RecentSets
from similarity.lsh.signatures import sign
from similarity.texts.boilerplate import LEAST_TEXTS, NONE, boilerplate_of, own_shingles, sample_of
from similarity.texts.shingles import in_lots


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
    firsts: dict[str, int] = {}
    for position, text in enumerate(given):
        if not isinstance(text, str):
            raise TypeError(f"text {position} must be str, not {type(text).__name__}")
        firsts.setdefault(text, position)

    matches = _matches(_Texts(given, sites, list(firsts.values())), chosen)
    groups: defaultdict[int, list[TextMember]] = defaultdict(list)
    for position, text in enumerate(given):
        leader, *nearness = matches.get(firsts[text]) or Match(firsts[text], 1.0, 0)
        groups[leader].append(TextMember._make([position, *nearness]))
    clusters = [TextCluster(*group) for group in groups.items() if len(group[1]) > 1]
    return sorted(clusters, key=lambda cluster: -len(cluster.members))


class _Texts:
    """The distinct texts, each known by its first position."""

    def __init__(self, texts: list[str], hosts: Sequence[str | None], distinct: list[int]) -> None:
        self.texts, self.distinct = texts, distinct
        self.boilerplates = [NONE] * len(texts)
        by_host: defaultdict[str | None, list[int]] = defaultdict(list)
        for position in distinct:
            by_host[hosts[position]].append(position)
        for host, own in by_host.items():
            if host and len(own) >= LEAST_TEXTS:
                sample = sample_of(len(own), sum(len(texts[position]) for position in own))
                boilerplate = boilerplate_of(texts[own[n]] for n in sample)
                for position in own:
                    self.boilerplates[position] = boilerplate
        self._recent = RecentSets(
            lambda n: np.sort(own_shingles([texts[n]], [self.boilerplates[n]]).hashes)
        )

    def expect(self, numbers: Sequence[int]) -> None:
        """All are at hand."""

    def sorted_set(self, number: int) -> Array:
        return self._recent[number]


def _matches(source: _Texts, method: Method) -> dict[int, Match]:
    leaders, matches, done = Leaders(method, source), {}, 0
    for lot in in_lots(source.texts[position] for position in source.distinct):
        numbers = source.distinct[done : (done := done + len(lot))]
        sets = own_shingles(lot, [source.boilerplates[number] for number in numbers])
        matches.update(leaders.match(numbers, sign(sets, method))[0])
    return matches
