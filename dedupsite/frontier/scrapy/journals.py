"""Files that hold a feed's items until the feed is stored, so that they outlive a kill."""

import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NamedTuple, Self

from itemadapter import ItemAdapter

from dedupsite.frontier.scrapy.values import pack, unpack

UNSTORED, STORED = ".unstored", ".stored"


class Header(NamedTuple):
    feed: str  # A digest of its URI's template, which may hold a password.
    format: str
    path: str  # If it adds to a local file, that file and its size before.
    size: int


class Journal:
    """JSON Lines: the header, then the items. Its crawler holds a lock on it while it lives."""

    def __init__(self, path: Path, file: IO[bytes], header: Header) -> None:
        self.path, self.header, self._file = path, header, file

    @classmethod
    def create(cls, folder: Path, header: Header) -> Self:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft = folder / os.urandom(8).hex()
        fcntl.flock(file := draft.open("xb"), fcntl.LOCK_EX)
        file.write(json.dumps(header).encode() + b"\n")
        file.flush()
        return cls(draft.replace(draft.with_suffix(UNSTORED)), file, header)

    @classmethod
    def abandoned(cls, folder: Path) -> Iterator[Self]:
        """Yield those of crawlers that have ended, the oldest first. Each is locked meanwhile."""
        found = []
        for path in (*folder.glob(f"*{STORED}"), *folder.glob(f"*{UNSTORED}")):
            with suppress(FileNotFoundError):
                found.append((path.stat().st_mtime_ns, path))
        for _, path in sorted(found):
            with suppress(FileNotFoundError, BlockingIOError), path.open("r+b") as file:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                if path.exists() and (line := file.readline()):
                    yield cls(path, file, Header(*json.loads(line)))

    @property
    def is_stored(self) -> bool:
        return self.path.suffix == STORED

    def add(self, item: Any) -> None:
        self._file.write(json.dumps(_packed(item)).encode() + b"\n")

    def items(self) -> Iterator[Any]:
        """A line that a kill cut short was never acknowledged."""
        return (unpack(json.loads(line)) for line in self._file if line.endswith(b"\n"))

    def flush(self) -> None:
        self._file.flush()

    def mark_stored(self) -> None:
        self.path = self.path.replace(self.path.with_suffix(STORED))

    def close(self) -> None:
        self._file.close()

    def delete(self) -> None:
        self.path.unlink(missing_ok=True)
        self.close()


def _packed(value: Any) -> Any:
    """An item of another class comes back as a dict, and any other odd value as its text."""
    try:
        return pack(value)
    except ValueError:
        if ItemAdapter.is_item(value):
            return {str(name): _packed(each) for name, each in ItemAdapter(value).items()}
        return list(map(_packed, value)) if isinstance(value, list | tuple | set) else str(value)
