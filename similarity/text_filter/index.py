"""Matches a batch of texts against a store, and works out the rows that change.

The stored texts that share a bucket with the batch are loaded into the `Leaders` that `neardup`
uses, so both give the same answers. A bucket keeps only as many as `Leaders` would look at, which
bounds the work for a text whatever is stored.
"""

import struct
from collections.abc import Collection, Sequence
from hashlib import blake2b
from typing import NamedTuple

import numpy as np

from filters.batches import sliced
from filters.compiling import Array
from filters.seen.base import as_bytes
from similarity.lsh.matching import BUCKET_DEPTH, Leaders
from similarity.lsh.methods import Method, banding_for
from similarity.lsh.signatures import WORDS, Signatures, sign
from similarity.text_filter.store import TOTALS_KEY, Changes, Rows, Store, Table
from similarity.texts.shingles import shingle_sets
from similarity.texts.words import Runs

# Of the stored form: the tables, and how words, shingles, signatures and bands are made.
VERSION = 1

_NUMBER, _LENGTH, _TOTALS = struct.Struct(">Q"), struct.Struct(">I"), struct.Struct(">QQ")
_BUCKET = np.dtype([("band", "u1"), ("key", ">u4")])


class TextMatch(NamedTuple):
    """The key of a stored text, and the Jaccard similarity of the two texts' shingles."""

    key: str
    similarity: float


class Batch:
    """Texts with distinct keys. Making one is the work that needs no store, and so no turn."""

    def __init__(self, keys: Sequence[str], texts: Sequence[str], method: Method) -> None:
        self.keys, self.method = keys, method
        self.digests = [blake2b(as_bytes(key), digest_size=16).digest() for key in keys]
        runs = shingle_sets(texts)
        self.sets = [_sorted_set(runs.run(n), text) for n, text in enumerate(texts)]
        runs = Runs(np.concatenate(self.sets), np.cumsum([0, *map(len, self.sets)]))
        simhashes, bands, empty = sign(runs, method)
        # One more band stands for the whole set, so that no crowd can hide an exact copy.
        whole = np.bitwise_xor.reduce(simhashes, axis=1).astype(np.uint32)
        self.signatures = Signatures(simhashes, np.column_stack([bands, whole]), empty)
        self.buckets = _buckets_of(self.signatures.keys)


def _sorted_set(shingles: Array, text: str) -> Array:
    """A text with no word is a copy only of the very same text."""
    if len(shingles):
        return np.sort(shingles)
    return np.frombuffer(blake2b(as_bytes(text), digest_size=8).digest(), ">u8").astype(np.uint64)


def _buckets_of(band_keys: Array) -> list[list[bytes]]:
    names = np.empty(band_keys.shape, _BUCKET)
    names["band"], names["key"] = np.arange(band_keys.shape[1]), band_keys
    listed: list[list[bytes]] = names.view(f"V{_BUCKET.itemsize}").tolist()
    return listed


def totals(store: Store) -> tuple[int, int]:
    """Return the last number that was given to a text, and how many texts there are."""
    row = store.get(Table.TOTALS, [TOTALS_KEY]).get(TOTALS_KEY)
    return _TOTALS.unpack(row) if row else (0, 0)


class _Texts:
    """The keys and sets of the batch and of the stored texts that it meets, by number."""

    def __init__(self, store: Store, batch: Batch, numbers: range) -> None:
        self._store = store
        self.keys = dict(zip(numbers, batch.keys, strict=True))
        self._sets = dict(zip(numbers, batch.sets, strict=True))

    def expect(self, numbers: Collection[int]) -> None:
        if not (wanted := {number for number in numbers if number not in self._sets}):
            return
        rows = self._store.get(Table.TEXTS, list(map(_NUMBER.pack, wanted)))
        for number in wanted:
            # One that has been replaced meanwhile has no shingles, and so matches nothing.
            row = rows.get(_NUMBER.pack(number), bytes(_LENGTH.size))
            end = _LENGTH.size + _LENGTH.unpack_from(row)[0]
            self.keys[number] = row[_LENGTH.size : end].decode("utf-8", "surrogatepass")
            self._sets[number] = np.frombuffer(row[end:], "<u8").astype(np.uint64)

    def sorted_set(self, number: int) -> Array:
        if number not in self._sets:
            self.expect([number])
        return self._sets[number]


class Lookup:
    """`matches` has what `add` would answer for each text of the batch in turn. It only reads."""

    def __init__(self, store: Store, batch: Batch, ignore_own: bool) -> None:
        self._store, self._batch, self._ignore_own = store, batch, ignore_own
        self._buckets = store.get(Table.BUCKETS, {name for own in batch.buckets for name in own})
        # Read after the buckets, so that even outside a turn no number in them is above the last.
        last, self._count = totals(store)
        self._numbers = range(last + 1, last + 1 + len(batch.keys))
        known = store.get(Table.NUMBERS, batch.digests)
        self._earlier: dict[int, int] = {  # For a text with a known key, that key's stored text.
            number: _NUMBER.unpack(known[digest])[0]
            for number, digest in zip(self._numbers, batch.digests, strict=True)
            if digest in known
        }
        self._replaced: set[int] = set()
        banding = banding_for(batch.method.threshold)
        self._banding = banding._replace(bands=banding.bands + 1)
        self._signature = np.dtype([("simhash", ">u8", WORDS), ("keys", ">u4", banding.bands + 1)])
        self.matches = self._match()

    def _match(self) -> list[TextMatch | None]:
        batch, numbers = self._batch, self._numbers
        texts = _Texts(self._store, batch, numbers)
        leaders = Leaders(batch.method, texts, self._banding, self._counts_against)
        if self._buckets:
            met = np.unique(np.frombuffer(b"".join(self._buckets.values()), ">u8"))
            leaders.restore(*self._stored_signatures(met.tolist()))
            texts.expect(leaders.candidates(batch.signatures))
        matches, start = {}, 0
        # Pause after each known key, since the later texts must not match a text that it replaced.
        for last in sorted({*self._earlier, numbers[-1]}):
            run = slice(start, start := numbers.index(last) + 1)
            signatures = Signatures(*(column[run] for column in batch.signatures))
            matches.update(leaders.match(numbers[run], signatures)[0])
            if last in self._earlier and last not in matches:
                self._replaced.add(self._earlier[last])
        found = map(matches.get, numbers)
        return [TextMatch(texts.keys[m.leader], m.similarity) if m else None for m in found]

    def _counts_against(self, number: int, leader: int) -> bool:
        own = self._ignore_own and self._earlier.get(number) == leader
        return not own and leader not in self._replaced

    def _stored_signatures(self, numbers: Collection[int]) -> tuple[list[int], Signatures]:
        """Return those that are still stored, in the order in which they were added."""
        rows = self._store.get(Table.SIGNATURES, list(map(_NUMBER.pack, numbers)))
        names = sorted(rows)
        stored = np.frombuffer(b"".join(map(rows.__getitem__, names)), self._signature)
        simhashes, keys = stored["simhash"].astype(np.uint64), stored["keys"].astype(np.uint32)
        kept = np.frombuffer(b"".join(names), ">u8").tolist()
        return kept, Signatures(simhashes, keys, np.zeros(len(kept), bool))

    def changes(self) -> Changes:
        """Return the rows that store the new texts, and drop those that they replace."""
        if all(self.matches):
            return {}
        batch, buckets = self._batch, self._buckets
        changes: dict[Table, Rows] = {table: {} for table in Table}
        if self._replaced:
            self._drop_replaced(changes)
        signatures = np.empty(len(batch.keys), self._signature)
        signatures["simhash"], signatures["keys"] = batch.signatures[:2]
        count, changed = self._count - len(self._replaced), changes[Table.BUCKETS]
        room = (BUCKET_DEPTH - 1) * _NUMBER.size
        for n in (n for n, match in enumerate(self.matches) if not match):
            number, key = _NUMBER.pack(self._numbers[n]), as_bytes(batch.keys[n])
            shingles = batch.sets[n].astype("<u8").tobytes()
            changes[Table.NUMBERS][batch.digests[n]] = number
            changes[Table.SIGNATURES][number] = signatures[n : n + 1].tobytes()
            changes[Table.TEXTS][number] = _LENGTH.pack(len(key)) + key + shingles
            for name in batch.buckets[n]:
                members = buckets[name][-room:] + number if name in buckets else number
                changed[name] = buckets[name] = members
            count += 1
        changes[Table.TOTALS][TOTALS_KEY] = _TOTALS.pack(self._numbers[-1], count)
        return changes

    def _drop_replaced(self, changes: Changes) -> None:
        gone = dict.fromkeys(map(_NUMBER.pack, self._replaced), b"")
        changes[Table.SIGNATURES].update(gone)
        changes[Table.TEXTS].update(gone)
        band_keys = self._stored_signatures(self._replaced)[1].keys
        names = {name for own in _buckets_of(band_keys) for name in own}
        for name, members in self._store.get(Table.BUCKETS, names).items():
            left = b"".join(m for m in sliced(members, _NUMBER.size) if m not in gone)
            changes[Table.BUCKETS][name] = self._buckets[name] = left
