"""A file's bytes in chunks and its text in lines, in bounded memory however long a line is."""

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import IO, Any

CHUNK_BYTES = 512 * 1024
HEAD_BYTES = 8192


def split_lines(chunks: Iterable[str], longest: int) -> Iterator[list[str]]:
    """Yield the lines that each chunk completes. LF, CRLF and CR all end a line.

    A line of more than `longest` characters may lose its middle, but stays longer than that.
    """
    unfinished: list[str] = []
    size, after_cr, full = 0, False, False
    for chunk in filter(None, chunks):
        if after_cr:
            chunk = chunk.removeprefix("\n")
        after_cr = chunk.endswith("\r")
        if "\r" in chunk:
            chunk = chunk.replace("\r\n", "\n").replace("\r", "\n")
        lines = chunk.split("\n")
        rest = lines.pop()
        if lines:
            lines[0] = "".join([*unfinished, lines[0]])
            unfinished, size, full = [], 0, False
            yield lines
        if full or (size > longest and not rest.strip()):
            continue
        unfinished.append(rest)
        size += len(rest)
        if size > longest:
            unfinished = [_cut("".join(unfinished), longest)]
            size = len(unfinished[0])
            full = size > longest and not unfinished[0][-1].isspace()
    if size:
        yield ["".join(unfinished)]


def numbered_lines(chunks: Iterable[str], longest: int) -> Iterator[tuple[int, str]]:
    """Yield the lines that are not blank, trimmed, with their numbers from 1."""
    for number, line in enumerate(chain.from_iterable(split_lines(chunks, longest)), 1):
        if text := line.strip():
            yield number, text


def _cut(line: str, longest: int) -> str:
    """Shorten a line so that trimming its white space cannot make it look whole."""
    line = line.lstrip()
    head, rest = line[:longest], line[longest:]
    return head + (rest.strip()[:1] or rest[:1])


class ChunkFile(io.RawIOBase):
    """Chunks as a file, for libraries that want one."""

    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._chunks = filter(None, chunks)
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not self._rest:
            self._rest = memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size


def is_seekable(file: IO[bytes]) -> bool:
    return hasattr(file, "seekable") and file.seekable()


@contextmanager
def seekable_copy(file: IO[bytes] | None, chunks: Iterator[bytes]) -> Iterator[IO[bytes]]:
    """Give the seekable `file`, or else a temporary copy of the chunks."""
    if file is not None:
        yield file
        return
    from filters.temporary import temporary_file

    with temporary_file() as copy:
        copy.writelines(chunks)
        copy.flush()  # Later, a full disk would be taken for a damaged file.
        yield copy


def file_chunks(file: IO[bytes]) -> Iterator[bytes]:
    # read1 returns what a pipe has so far, where read would wait for a whole chunk.
    read = file.read if is_seekable(file) else getattr(file, "read1", file.read)
    while chunk := read(CHUNK_BYTES):
        yield chunk


def peek(chunks: Iterator[bytes], live: bool) -> tuple[bytes, Iterator[bytes]]:
    """Return the first bytes, and all the chunks. A live pipe need only have sent a line."""
    head = b""
    for chunk in chunks:
        head += chunk
        if len(head) >= HEAD_BYTES or (live and len(head) >= 8 and b"\n" in head):
            break
    return head[:HEAD_BYTES], chain([head], chunks)
