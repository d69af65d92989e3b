"""What waits in a temporary file, since it would fill memory."""

import os
from array import array
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Self

from dedupsite.dedup.progress import progress
from filters.batches import batched_by_weight
from filters.temporary import temporary_file
from filters.urls.fingerprints import fingerprint

_CHARACTERS_A_LOAD = 1_000_000


class Spool:
    """Pieces of bytes, which count from 0 in the order of adding."""

    def __init__(self) -> None:
        self._scratch, self._ends = temporary_file(), array("q", [0])

    def append(self, piece: bytes) -> int:
        self._ends.append(self._ends[-1] + self._scratch.write(piece))
        return len(self._ends) - 2

    def flush(self) -> None:
        """Call it before a fork, or each process would write what is buffered."""
        self._scratch.flush()

    def read(self, number: int) -> bytes:
        self._scratch.flush()
        start, end = self._ends[number], self._ends[number + 1]
        return os.pread(self._scratch.fileno(), end - start, start)

    def __len__(self) -> int:
        return len(self._ends) - 1

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._scratch.close()


class Outlines(Spool):
    _note_loading: Callable[[int], None] | None = None

    @contextmanager
    def counting(self) -> Iterator[None]:
        """Show the analysis's progress. Most of its time goes to each page's first reading."""
        is_loaded = bytearray(len(self) + 1)
        with progress("analysing", " pages", len(self)) as advance:

            def note(number: int) -> None:
                if not is_loaded[number]:
                    is_loaded[number] = True
                    advance(1)

            self._note_loading = note
            try:
                yield
            finally:
                self._note_loading = None

    def put_aside(self, outline: str) -> int:
        """Return its number, which is 0 for an empty one."""
        return self.append(outline.encode()) + 1 if outline else 0

    def load(self, numbers: Iterable[int]) -> Iterator[str]:
        return map(self.text, numbers)

    def text(self, number: int) -> str:
        if self._note_loading:
            self._note_loading(number)
        return self.read(number - 1).decode()


class DistinctTexts(Spool):
    """Equal texts have one number, until `close_to_new` frees the memory that this takes."""

    def __init__(self) -> None:
        super().__init__()
        self.lengths = array("q")
        self._numbers: dict[bytes, int] = {}

    def number_of(self, text: str) -> int:
        number = self._numbers.setdefault(fingerprint(text), len(self))
        if number == len(self):
            self.append(text.encode())
            self.lengths.append(len(text))
        return number

    def close_to_new(self) -> None:
        del self._numbers

    def text(self, number: int) -> str:
        return self.read(number).decode()

    def load(self, numbers: Iterable[int]) -> Iterator[dict[int, str]]:
        for some in batched_by_weight(numbers, self.lengths.__getitem__, _CHARACTERS_A_LOAD):
            yield {number: self.text(number) for number in some}
