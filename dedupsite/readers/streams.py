"""A file's bytes in bounded chunks, unpacked if they are compressed."""

import gzip
import io
import zlib
from collections.abc import Iterator
from typing import IO

from dedupsite.readers.batch import InputError

CHUNK_BYTES = 512 * 1024


class _Rejoined(io.RawIOBase):
    """Bytes that were already taken from a stream, followed by the rest of it."""

    def __init__(self, head: bytes, rest: IO[bytes]) -> None:
        self._head = head
        # read1 returns what a pipe has so far, where read would wait for a whole chunk.
        self._read = getattr(rest, "read1", rest.read)

    def read(self, size: int = -1) -> bytes:
        if not self._head:
            return self._read(size)
        taken, self._head = self._head[:size], self._head[size:]
        return taken + self._read(size - len(taken))


def unpacked_chunks(file: IO[bytes]) -> Iterator[bytes]:
    head = file.read(2)
    stream: io.RawIOBase | io.BufferedIOBase = _Rejoined(head, file)
    if head == b"\x1f\x8b":
        stream = gzip.GzipFile(fileobj=stream)
    try:
        while chunk := stream.read(CHUNK_BYTES):
            yield chunk
    except EOFError:
        raise InputError("the gzip file is cut short") from None
    except (gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"the gzip file is damaged: {error}") from None
