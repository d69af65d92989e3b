"""A text filter's interface, which is the same on every store."""

import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Self
from weakref import WeakSet

from filters.batches import batched_by_weight
from filters.seen.errors import FilterError
from filters.seen.parameters import Parameters, agreed, recorded
from similarity.lsh.methods import Method
from similarity.text_filter.index import VERSION, Batch, Lookup, TextMatch, totals
from similarity.text_filter.store import Store

KIND = "text filter"

# A step takes this many characters, and each text counts for some more. Smaller steps cost round
# trips, and larger ones keep other writers waiting.
_STEP_CHARACTERS, _CHARACTERS_A_TEXT = 300_000, 600

Pair = tuple[str, str]


class TextFilter:
    """A memory of texts, each under a key, that tells whether another is a near-copy of one.

    Threads can share a filter, and a forked process can go on with its parent's.
    """

    def __init__(self, store: Store, given: Parameters) -> None:
        self._store, self._lock, self._closed = store, threading.RLock(), False
        usual = {"threshold": Method.of(threshold=given.get("threshold")).threshold}
        with _OPENING:
            _OPEN.add(self)
        try:
            with self._using():
                record = store.open(recorded(KIND, usual, VERSION))
            self._method = Method.of(**agreed(store.where, record, KIND, given, usual, VERSION))
        except BaseException:
            self.close()
            raise

    @property
    def threshold(self) -> float:
        """The least Jaccard similarity of a near-copy."""
        return self._method.threshold

    def add(self, key: str, text: str, *, ignore_own: bool = False) -> TextMatch | None:
        """Return the likest stored text of which this is a near-copy, or store it and return None.

        This is one atomic step. A text that is stored replaces the key's earlier one, and a
        near-copy changes nothing. With `ignore_own`, the key's earlier text is no match.
        """
        return self.add_many([(key, text)], ignore_own=ignore_own)[0]

    def add_many(
        self, pairs: Iterable[Pair], *, ignore_own: bool = False
    ) -> list[TextMatch | None]:
        """Return what `add` would for each key and text in turn. A bad pair stores none of them."""
        answers: list[TextMatch | None] = []
        try:
            for step in _steps(list(map(_checked, pairs))):
                answers += self._add(Batch([*step], [*step.values()], self._method), ignore_own)
        except FilterError as error:
            error.answers = tuple(answers)
            raise
        return answers

    def _add(self, batch: Batch, ignore_own: bool) -> list[TextMatch | None]:
        while True:
            with self._using(), self._store.turn():
                lookup = Lookup(self._store, batch, ignore_own)
                if self._store.commit(lookup.changes()):
                    return lookup.matches

    def find(self, text: str, *, ignore_key: str | None = None) -> TextMatch | None:
        """As `add`, but store nothing. The text under `ignore_key` is no match."""
        key, text = _checked(("" if ignore_key is None else ignore_key, text))
        batch = Batch([key], [text], self._method)
        with self._using():
            return Lookup(self._store, batch, ignore_key is not None).matches[0]

    def __len__(self) -> int:
        with self._using():
            return totals(self._store)[1]

    def close(self) -> None:
        """Let go of the file or the connection. What is stored stays."""
        with self._lock:
            if not self._closed:
                with self._using():
                    self._closed = True
                    self._store.disconnect()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @contextmanager
    def _using(self) -> Iterator[None]:
        with self._lock:
            if self._closed:
                raise FilterError(f"{self._store.where} is closed")
            try:
                yield
            except self._store.faults as error:
                cause = error.strerror if isinstance(error, OSError) else None
                raise FilterError(
                    f"{self._store.where} cannot be used: {cause or error}"
                ) from error


def _checked(pair: Pair) -> Pair:
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        raise TypeError("add_many takes pairs of a key and a text, such as a dict's items()")
    for what, value in zip(("key", "text"), pair, strict=True):
        if not isinstance(value, str):
            raise TypeError(f"a {what} must be str, not {type(value).__name__}")
    return pair


def _steps(pairs: list[Pair]) -> Iterator[dict[str, str]]:
    """A key that comes again starts a new step."""
    for lot in batched_by_weight(pairs, lambda p: len(p[1]) + _CHARACTERS_A_TEXT, _STEP_CHARACTERS):
        step: dict[str, str] = {}
        for key, text in lot:
            if key in step:
                yield step
                step = {}
            step[key] = text
        yield step


_OPEN: WeakSet[TextFilter] = WeakSet()
_OPENING = threading.Lock()
_PAUSED: list[TextFilter] = []


def _pause_for_fork() -> None:
    """A child must inherit neither a step in progress nor a connection, least of all SQLite's."""
    _OPENING.acquire()
    for seen in _OPEN:
        seen._lock.acquire()
        _PAUSED.append(seen)
        with suppress(*seen._store.faults):
            seen._store.disconnect()


def _resume() -> None:
    while _PAUSED:
        _PAUSED.pop()._lock.release()
    _OPENING.release()


os.register_at_fork(before=_pause_for_fork, after_in_parent=_resume, after_in_child=_resume)
