"""What the functions return: sequences whose rows wait on disk once they are many."""

import pickle
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple, Self, TypeVar, overload

from dedupsite.dedup.outcomes import Outcome
from dedupsite.dedup.spools import Spool

MAX_BYTES_IN_MEMORY = 32 * 1024 * 1024  # Most results are smaller, and so hold no file.

T = TypeVar("T")


class Row(NamedTuple):
    """What became of a record, as `--report` says it."""

    url: str
    status: str  # new, duplicate, dropped, excluded or rejected
    first: str | None  # The URL that stays in its place.
    reason: str | None
    kind: str | None
    canonical: str | None
    file: str
    line: int  # Among rows, its position from 1.
    method: str
    note: str | None

    @classmethod
    def of(cls, outcome: Outcome) -> Self:
        row = outcome.report_row()
        row |= {"first": row["first"] and row["first"]["url"], "method": row.get("method", "GET")}
        return cls._make(map(row.get, cls._fields))


class Remarks(NamedTuple):
    warnings: list[str]
    rejected: list[Row]


class Rows(Sequence[T]):
    """Any temporary file is closed by `close`, by `with`, or with the last reference."""

    def __init__(self, rows: Iterable[T]) -> None:
        self._files, self._held = ExitStack(), list[bytes]()
        self._spool: Spool | None = None
        room = MAX_BYTES_IN_MEMORY
        with self._files:
            for piece in map(pickle.dumps, rows):
                if (room := room - len(piece)) >= 0:
                    self._held.append(piece)
                    continue
                if self._spool is None:
                    self._spool = self._files.enter_context(Spool())
                self._spool.append(piece)
            self._files = self._files.pop_all()
        weakref.finalize(self, self._files.close)

    def __len__(self) -> int:
        return len(self._held) + len(self._spool or ())

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> list[T]: ...
    def __getitem__(self, index: int | slice) -> T | list[T]:
        if isinstance(index, slice):
            return [*map(self._row, range(len(self))[index])]
        return self._row(range(len(self))[index])

    def __iter__(self) -> Iterator[T]:
        return map(self._row, range(len(self)))

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self):,} rows>"

    def close(self) -> None:
        self._files.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _row(self, number: int) -> T:
        beyond = number - len(self._held)
        piece = self._spool.read(beyond) if self._spool and beyond >= 0 else self._held[number]
        row: T = pickle.loads(piece)
        return row


class Result(Rows[T]):
    def __init__(self, rows: Iterable[T], remarks: Remarks) -> None:
        super().__init__(rows)
        self.warnings: list[str] = remarks.warnings  # What the readers passed over or guessed.
        self.rejected: list[Row] = remarks.rejected  # The records that could not be read.


class CleanResult(Result[Row]):
    """A row for each record, in input order. `urls` is the clean list."""

    def __init__(self, rows: Iterable[Row], remarks: Remarks, urls: list[str]) -> None:
        super().__init__(rows, remarks)
        self.urls = urls


class CompareResult(Result[dict[str, Any]]):
    """A dict for each line of `dedupsite compare`."""


class DocumentsResult(Result[dict[str, Any]]):
    """A dict for each line of `dedupsite documents`."""

    def __init__(
        self,
        rows: Iterable[dict[str, Any]],
        remarks: Remarks,
        left_out: dict[str, int],
        state: Iterable[dict[str, Any]] | None,
        report: Iterable[Row],
    ) -> None:
        super().__init__(rows, remarks)
        self.left_out = left_out  # How many distinct URLs gave no document, by reason.
        self._state = None if state is None else Rows(state)
        self._report = Rows(report)

    @property
    def state(self) -> Sequence[dict[str, Any]]:
        """The full new list, which is the next call's `since`."""
        return self if self._state is None else self._state

    @property
    def report(self) -> Sequence[Row]:
        """What became of each record, if the call had `report=True`."""
        return self._report

    def close(self) -> None:
        super().close()
        self._report.close()
        if self._state is not None:
            self._state.close()
