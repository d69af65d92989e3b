"""Lists by key that move to a temporary file when they would fill memory."""

import os
import pickle
import weakref
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from functools import cached_property
from typing import IO, Generic, TypeVar

from filters.temporary import temporary_file

K = TypeVar("K", bound=Hashable)
T = TypeVar("T")

MAX_ITEMS_IN_MEMORY = 300_000  # About 100 MB of URLs.


class Buckets(Generic[K, T]):
    """Each bucket keeps its items in the order of adding, and can be read any number of times."""

    def __init__(self, max_in_memory: int | None = None) -> None:
        self._max_in_memory = max_in_memory or MAX_ITEMS_IN_MEMORY
        self._in_memory: defaultdict[K, list[T]] = defaultdict(list)
        self._count_in_memory = 0
        self._on_disk: defaultdict[K, list[tuple[int, int]]] = defaultdict(list)  # Size, offset.
        self._counts_on_disk = Counter[K]()

    def extend(self, items: Iterable[tuple[K, T]]) -> None:
        for key, item in items:
            self._in_memory[key].append(item)
            self._count_in_memory += 1
            if self._count_in_memory >= self._max_in_memory:
                self._move_to_disk()

    def add(self, key: K, items: list[T]) -> None:
        self._in_memory[key] += items
        self._count_in_memory += len(items)
        if self._count_in_memory >= self._max_in_memory:
            self._move_to_disk()

    def used_keys(self) -> list[K]:
        return list(dict.fromkeys([*self._on_disk, *self._in_memory]))

    def size(self, key: K) -> int:
        return self._counts_on_disk[key] + len(self._in_memory.get(key, ()))

    def read(self, key: K) -> Iterator[T]:
        for size, offset in self._on_disk.get(key, ()):
            yield from pickle.loads(os.pread(self._file.fileno(), size, offset))
        yield from self._in_memory.get(key, ())

    @cached_property
    def _file(self) -> IO[bytes]:
        file = temporary_file()
        weakref.finalize(self, file.close)
        return file

    def _move_to_disk(self) -> None:
        for key, items in self._in_memory.items():
            offset = self._file.tell()
            self._on_disk[key].append((self._file.write(pickle.dumps(items)), offset))
            self._counts_on_disk[key] += len(items)
        self._file.flush()
        self._in_memory.clear()
        self._count_in_memory = 0
