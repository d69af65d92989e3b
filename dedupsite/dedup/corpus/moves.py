"""Tells at which URL a page began, where later files show it to have moved by redirect."""

from array import array
from bisect import bisect_right
from collections.abc import Callable, Sequence

from dedupsite.readers import Batch
from filters.urls.canonical import canonical_url

_OTHER, _PAGE, _REDIRECT = range(3)


class Moves:
    """Give it every batch in order. It takes a byte a record."""

    def __init__(self) -> None:
        self._answers, self._file_starts = bytearray(), array("q")
        self._name, self._line = "", 0

    def add(self, name: str, batch: Batch) -> None:
        if not len(batch):
            return
        # Each week's crawl may have the same name.
        if not self._answers or name != self._name or batch.lines[0] < self._line:
            self._file_starts.append(len(self._answers))
        self._name, self._line = name, batch.lines[-1]
        answers = bytearray(len(batch))
        for index, detail in batch.details.items():
            if (response := detail.response) and response.redirect:
                answers[index] = _REDIRECT
            elif response and response.succeeded:
                answers[index] = _PAGE
        self._answers += answers

    def origin(self, records: Sequence[int], address: Callable[[int], str]) -> str | None:
        """Return the canonical URL that a page moved from, given its and its aliases' records.

        A page that was there before another began to redirect to it has not moved.
        """
        if len(self._file_starts) < 2 or all(self._answers[n] != _REDIRECT for n in records):
            return None
        began, left = dict[str, int](), dict[str, int]()  # The numbers of files, by URL.
        for record in sorted(records):
            url, file = canonical_url(address(record)), bisect_right(self._file_starts, record)
            if self._answers[record] == _PAGE:
                began.setdefault(url, file)
                left.pop(url, None)
            elif self._answers[record] == _REDIRECT and url in began:
                left.setdefault(url, file)
        origin, since = None, min((began[url] for url in began.keys() - left.keys()), default=0)
        while earlier := [url for url in left if began[url] < since and left[url] <= since]:
            origin = min(earlier, key=lambda url: (-left[url], began[url], len(url)))
            since = began[origin]
        return origin
