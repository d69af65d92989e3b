"""The `simhash` kind of URL cluster: URLs of one host whose tokens are nearly the same."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from urllib.parse import unquote

import numpy as np

from filters.batches import batched
from filters.compiling import Array
from filters.urls.canonical import host_of
from similarity.lsh.matching import Leaders, Match
from similarity.lsh.methods import Method, banding_for
from similarity.lsh.signatures import sign_in_bands
from similarity.texts.shingles import distinct, jaccard
from similarity.texts.words import Runs, words_of
from similarity.urls.shapes import split_url

THRESHOLD = 0.8
_METHOD = Method.of(threshold=THRESHOLD)
# Sets this small often lie exactly at the threshold, so nearly all of those must be found.
_BANDING = banding_for(THRESHOLD, by_bands=0.995, by_distance=0.999)
_URLS_A_LOT = 5000
# What a site appends to a page's name for a copy or another view of it, and the file extension.
_AFTER_NAME = re.compile(
    r"(?:[-_/](?:[0-9]{1,2}|amp|print|copy|index|default))?(?:\.[a-z][a-z0-9]{1,4})?/?\Z", re.I
)


def near_urls(canonicals: Sequence[str]) -> dict[int, Match]:
    """Match URLs to their representatives, by position. An empty string joins no cluster.

    The result depends neither on the order of the list nor on the URLs of other hosts.
    """
    hosts = [canonical and host_of(canonical) for canonical in canonicals]
    sizes = Counter(hosts)
    positions = [n for n, host in enumerate(hosts) if host and sizes[host] > 1]
    # The plainest URL comes first, and so leads.
    positions.sort(key=lambda n: (hosts[n], len(canonicals[n]), canonicals[n]))
    tokens = _Tokens()
    leaders, matches = Leaders(_METHOD, tokens, _BANDING, tokens.names_agree), {}
    for lot in batched(positions, _URLS_A_LOT):
        sets = tokens.add(lot, [canonicals[n] for n in lot])
        matches.update(leaders.match(lot, sign_in_bands(sets, _BANDING))[0])
    return matches


def groups_of(matches: dict[int, Match]) -> dict[int, list[int]]:
    """Return each representative's members in order, itself included."""
    followers = defaultdict(list)
    for position, match in matches.items():
        followers[match.leader].append(position)
    return {leader: sorted([leader, *others]) for leader, others in followers.items()}


class _Tokens:
    """The words of each URL's path and query, salted so that no two hosts share one."""

    def __init__(self) -> None:
        self._sets: dict[int, tuple[Runs, Runs, int]] = {}

    def add(self, positions: list[int], canonicals: list[str]) -> Runs:
        parts = [split_url(url) for url in canonicals]
        # In hex, a host and its port are one word.
        salts = words_of(
            [origin.partition("//")[2].encode().hex() for origin, _, _ in parts]
        ).hashes
        sets = _sorted_sets([f"{path} {query}" for _, path, query in parts], salts)
        names = _sorted_sets([_name_in(path) for _, path, _ in parts], salts)
        self._sets.update((position, (sets, names, n)) for n, position in enumerate(positions))
        return sets

    def expect(self, numbers: Sequence[int]) -> None:
        """All are at hand."""

    def sorted_set(self, number: int) -> Array:
        sets, _, n = self._sets[number]
        return sets.run(n)

    def names_agree(self, first: int, second: int) -> bool:
        """Without this, a long folder's words would outweigh those that tell its pages apart."""
        a, b = (names.run(n) for _, names, n in (self._sets[first], self._sets[second]))
        return bool(jaccard(a, b) >= THRESHOLD)


def _name_in(path: str) -> str:
    return _AFTER_NAME.sub("", path[-300:], count=1).rpartition("/")[2]


def _sorted_sets(texts: list[str], salts: Array) -> Runs:
    hashes, bounds = distinct(words_of([*map(_decoded, texts)]))
    owners = np.repeat(np.arange(len(texts)), np.diff(bounds))
    hashes ^= salts[owners]
    return Runs(hashes[np.lexsort((hashes, owners))], bounds)


def _decoded(text: str) -> str:
    try:
        return unquote(text, errors="strict")
    except UnicodeDecodeError:
        # Escapes in another encoding, such as GBK, must not become small tokens that all share.
        return text.replace("%", "")
