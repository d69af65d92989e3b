"""Keeps the first record of each key."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from dedupsite.dedup.outcomes import Outcome, Sighting, Totals, file_label
from dedupsite.readers.whole.batch import Records
from filters.record_keys import key_function
from filters.rules import Rules
from filters.seen.unique import new_indexes

if TYPE_CHECKING:
    from dedupsite.dedup.deferred_filter import DeferredFilter
    from filters.seen.base import SeenFilter

_KEY_BYTES = 16
_MAX_KEYS_A_BUCKET, _GROWTH = 32, 8  # Fuller buckets are slow to search; emptier ones waste memory.


class KeySet:
    """Digests end to end in buckets, in a quarter of the memory that a set takes.

    A match across two digests' boundary is as unlikely as two digests being equal.
    """

    def __init__(self) -> None:
        self._buckets, self._count = [b""] * 65536, 0

    def add_new(self, keys: Sequence[bytes | None]) -> list[int]:
        """Return the indexes of the keys that were not here yet, and of each None."""
        buckets, mask, new = self._buckets, len(self._buckets) - 1, []
        for index, key in enumerate(keys):
            if key is not None:
                if buckets[place := hash(key) & mask].find(key) >= 0:
                    continue
                buckets[place] += key
            new.append(index)
        self._count += len(new) - keys.count(None)
        if self._count > _MAX_KEYS_A_BUCKET * len(buckets):
            self._buckets, self._count = [b""] * (_GROWTH * len(buckets)), 0
            while buckets:
                held = buckets.pop()
                self.add_new([held[n : n + _KEY_BYTES] for n in range(0, len(held), _KEY_BYTES)])
        return new


def count_records(totals: Totals, name: str, records: Records, duplicates: int = 0) -> None:
    rejected, label = records.rejections, file_label(name, records.part)
    totals.add(len(records) - len(rejected) - duplicates, duplicates, len(rejected), {})
    totals.add_rejections(
        Outcome(Sighting(label, records.lines[index], ""), Rules(), rejection=cause)
        for index, cause in rejected.items()
    )


def report_line(
    file: str, line: int, status: str, first: dict[str, Any] | None, reason: str | None
) -> str:
    row = {"file": file, "line": line, "status": status, "first": first, "reason": reason}
    return json.dumps(row, ensure_ascii=False) + "\n"


class KeyRun:
    """Only a run that `explains` remembers where each key was first seen."""

    def __init__(
        self,
        fields: Sequence[str],
        rules: Rules,
        explains: bool,
        seen: "SeenFilter | DeferredFilter | None" = None,
    ) -> None:
        self.totals, self.without_key = Totals(), 0
        self._key_of, self._explains, self._filter = key_function(fields, rules), explains, seen
        self._same = f"same {', '.join(fields)}"
        self._keys, self._firsts = KeySet(), dict[bytes, tuple[str, int]]()

    @contextmanager
    def judged(self, name: str, records: Records) -> Iterator[tuple[list[int], list[str]]]:
        """Give the indexes of the records that stay, and the report's lines.

        The keys reach the filter only once the block ends well, so a killed run loses no record.
        """
        keys = list(map(self._key_of, records.values))
        kept = self._keys.add_new(keys) if self._filter is None else self._unknown(keys)
        count_records(self.totals, name, records, len(records) - len(kept))
        self.without_key += keys.count(None) - len(records.rejections)
        if records.rejections:
            kept = [index for index in kept if index not in records.rejections]
        yield kept, list(self._report(name, records, keys, set(kept))) if self._explains else []
        if self._filter is not None:
            self._filter.add_many([key for index in kept if (key := keys[index])])

    def _unknown(self, keys: list[bytes | None]) -> list[int]:
        assert self._filter is not None
        present = {index: key for index, key in enumerate(keys) if key}
        answers = zip(present, self._filter.contains_many(present.values()), strict=True)
        unknown = [index for index, known in answers if not known]
        new = {unknown[n] for n in new_indexes(map(present.__getitem__, unknown), set())}
        return [index for index, key in enumerate(keys) if key is None or index in new]

    def _report(
        self, name: str, records: Records, keys: list[bytes | None], kept: set[int]
    ) -> Iterator[str]:
        file = file_label(name, records.part)
        for index, (line, key) in enumerate(zip(records.lines, keys, strict=True)):
            if cause := records.rejections.get(index):
                yield report_line(file, line, "rejected", None, cause)
            elif key is None:
                yield report_line(file, line, "new", None, "no key")
            elif index in kept:
                if self._filter is None:
                    self._firsts[key] = file, line
                yield report_line(file, line, "new", None, None)
            elif first := self._firsts.get(key):
                where = {"file": first[0], "line": first[1]}
                yield report_line(file, line, "duplicate", where, self._same)
            else:
                yield report_line(file, line, "duplicate", None, "seen by the filter")
