"""A file's bytes in bounded chunks, unpacked if they are compressed."""

import io
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import IO, Any

from dedupsite.readers.batch import InputError
from dedupsite.readers.limits import MIB, Allowance
from filters.phrases import gettext_noop

CHUNK_BYTES = 512 * 1024
HEAD_BYTES = 8192
_MAX_WINDOW_BYTES = 256 * MIB
_SIGNATURES = {
    "gzip": rb"\x1f\x8b",
    "bzip2": rb"BZh[1-9](1AY|\x17rE|.{0,2}\Z)",
    "xz": rb"\xfd7zX",
    "zstd": rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",
}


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


def compression_of(head: bytes) -> str | None:
    return next((name for name, start in _SIGNATURES.items() if re.match(start, head)), None)


def unpacked(chunks: Iterator[bytes], compression: str, allowance: Allowance) -> Iterator[bytes]:
    """Yield the content, and raise InputError unless it ends where the format says it does."""
    read, errors = _codec(compression)
    try:
        for chunk in read(chunks):
            allowance.spend(len(chunk))
            yield chunk
    except EOFError:
        raise InputError(
            gettext_noop("the {compression} file is cut short").format(compression=compression)
        ) from None
    except errors as error:
        if getattr(error, "errno", None):  # The disk's fault, not the content's.
            raise
        raise InputError(
            gettext_noop("the {compression} file is damaged: {cause}").format(
                compression=compression, cause=error
            )
        ) from None


_Unpacker = Callable[[Iterator[bytes]], Iterator[bytes]]


def _codec(compression: str) -> tuple[_Unpacker, tuple[type[Exception], ...]]:
    if compression == "gzip":
        import gzip
        import zlib

        def gunzip(chunks: Iterator[bytes]) -> Iterator[bytes]:
            with gzip.GzipFile(fileobj=io.BufferedReader(ChunkFile(chunks))) as file:
                while chunk := file.read(CHUNK_BYTES):
                    yield chunk

        return gunzip, (gzip.BadGzipFile, zlib.error)
    if compression == "bzip2":
        import bz2

        return _streams_of(bz2.BZ2Decompressor), (OSError,)
    if compression == "xz":
        import lzma

        xz = _streams_of(lambda: lzma.LZMADecompressor(lzma.FORMAT_XZ, _MAX_WINDOW_BYTES))
        return xz, (lzma.LZMAError,)
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return _streams_of(zstd.ZstdDecompressor), (zstd.ZstdError,)


def _streams_of(new_decompressor: Callable[[], Any]) -> _Unpacker:
    # BZ2File and LZMAFile take a damaged second stream for trailing junk, and stop without a word.
    def unpack(chunks: Iterator[bytes]) -> Iterator[bytes]:
        decompressor = None
        for data in chunks:
            while data or (decompressor and not decompressor.needs_input):
                if decompressor is None:
                    if not (data := data.lstrip(b"\0")):
                        break
                    decompressor = new_decompressor()
                if content := decompressor.decompress(data, CHUNK_BYTES):
                    yield content
                data = b""
                if decompressor.eof:
                    data, decompressor = decompressor.unused_data, None
        if decompressor:
            raise EOFError

    return unpack
