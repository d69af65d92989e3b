"""Files in, records out, as a stream. The site and the command line share these readers."""

from collections.abc import Iterator
from typing import IO

from dedupsite.readers.batch import AmbiguousInput, Batch, Detail, InputError
from dedupsite.readers.options import Reading, ReadOptions
from dedupsite.readers.plain import read_plain
from dedupsite.readers.streams import unpacked_chunks

__all__ = [
    "AmbiguousInput",
    "Batch",
    "Detail",
    "InputError",
    "ReadOptions",
    "Reading",
    "read_batches",
]


def read_batches(
    file: IO[bytes], options: ReadOptions | None = None, reading: Reading | None = None
) -> Iterator[Batch]:
    """Yield the file's records in order, in batches that are never empty.

    Raises InputError if the file as a whole is unusable, which may show only near its end.
    """
    empty = True
    for batch in read_plain(unpacked_chunks(file)):
        empty = False
        yield batch
    if empty:
        raise InputError("the file is empty, or holds only blank lines and comments")
