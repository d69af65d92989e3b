"""Finds the URLs about which the analysis has nothing to say, so that it can skip them.

A URL is alone if it has no response, and no other differs from it only in tracking, the scheme,
`www.` or an index file. Whole batches are searched and hashed at once, at 20 bytes a record.
"""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count
from typing import TYPE_CHECKING

from filters.lazy import lazy_pattern
from filters.rules.switches import INDEX_FILE, NOISE_STARTS
from filters.urls.canonical import matching_lines
from similarity.pages.forms import without_noise, without_tracking

if TYPE_CHECKING:
    from filters.compiling import Array

RECORDS_SORTED_AT_ONCE = 500_000
RELATED, NO_URL = -1, -2

_NO_ORIGIN = "none://none"
_ORIGIN = lazy_pattern(r"\n([a-z]+://[^/]*)")
# These two are for lines in lower case, in which `&` stands for `?` too.
_MAY_BE_NOISE = lazy_pattern(rf"&(?:{NOISE_STARTS})[^&#\n]*")
_INDEX_FILE = lazy_pattern(rf"/{INDEX_FILE}(?=[&#\n])")
# A session id in the path, or a second question mark.
_IRREGULAR = [re.compile(mark) for mark in (rb";(?i:jsessionid)=", rb"\([sS]\(", rb"\?[^?\n]*+\?")]


class UrlHashes:
    """For records that are canonical under no rules. They count from 0 in the order of adding."""

    def __init__(self) -> None:
        self._urls, self._rests, self._origins = array("q"), array("q"), array("i")
        self._origin_numbers = defaultdict[str, int](count(1).__next__, {_NO_ORIGIN: 0})
        self._related = array("q")

    def add(self, canonicals: Sequence[str]) -> None:
        urls = (
            list(canonicals) if all(canonicals) else [url or f"{_NO_ORIGIN}/" for url in canonicals]
        )
        self._urls.extend(array("q", list(map(hash, urls))))
        _, *parts = _ORIGIN.split(_without_possible_noise(urls))
        self._origins.extend(array("i", list(map(self._origin_numbers.__getitem__, parts[::2]))))
        self._rests.extend(array("q", list(map(hash, parts[1::2]))))

    def relate(self, records: Iterable[int]) -> None:
        """Say that these are not alone, whatever their form."""
        self._related.extend(records)

    def has_url(self) -> bytes:
        return bytes(map(bool, self._origins))

    def firsts(self) -> "Array":
        """Return for each record the first with its URL if that is alone, or RELATED or NO_URL.

        Two records count as one URL if two independent hashes of 64 bits agree. It uses up the
        hashes, so it can be called once.
        """
        import numpy as np

        urls, keys = (np.frombuffer(own, np.int64) for own in (self._urls, self._rests))
        self._urls, self._rests = array("q"), array("q")
        origins = np.frombuffer(self._origins, np.intc)
        sites = [hash(without_noise(f"{origin}/")) for origin in self._origin_numbers]
        keys ^= np.array(sites, np.int64)[origins]
        related = np.zeros(len(keys), bool)
        related[np.frombuffer(self._related, np.int64)] = True
        firsts, parts = (
            np.empty(len(keys), np.intc),
            min(255, 1 + len(keys) // RECORDS_SORTED_AT_ONCE),
        )
        part_of = keys.view(np.uint8)[:: keys.itemsize] % parts
        for part in range(parts):
            records = np.flatnonzero(part_of == part)
            records = records[np.argsort(keys[records])]
            own_keys, own_urls = keys[records], urls[records]
            is_start = np.ones(len(records), bool)
            is_start[1:] = own_keys[1:] != own_keys[:-1]
            starts, group = np.flatnonzero(is_start), np.cumsum(is_start) - 1
            has_company = related[records] | (own_urls != own_urls[starts][group])
            first = np.minimum.reduceat(records, starts)
            firsts[records] = np.where(np.logical_or.reduceat(has_company, starts), RELATED, first)[
                group
            ]
        firsts[origins == 0] = NO_URL
        return firsts

    def by_origin(self, wanted: "Array") -> dict[str, int]:
        """Count the records that a mask selects."""
        import numpy as np

        origins = np.frombuffer(self._origins, np.intc)[wanted]
        counts = np.bincount(origins, minlength=len(self._origin_numbers))
        return dict(zip(self._origin_numbers, counts.tolist(), strict=True))


def _without_possible_noise(urls: list[str]) -> str:
    """Return lines whose paths and queries are equal wherever `without_noise` makes them so.

    It takes out more than that does, which only sends a few more URLs to the analysis.
    """
    text = "\n".join(["", *urls, ""])
    if irregular := list(matching_lines(text.encode(), _IRREGULAR)):
        for index in irregular:
            urls[index] = without_tracking(urls[index])
        text = "\n".join(["", *urls, ""])
    text = _MAY_BE_NOISE.sub("", text.lower().replace("?", "&"))
    return _INDEX_FILE.sub("/", text)[:-1]
