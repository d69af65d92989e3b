"""Decompresses files and HTTP bodies, in bounded memory."""

import io
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any

from dedupsite.readers.batch import InputError
from dedupsite.readers.containers.chunks import CHUNK_BYTES, ChunkFile, file_chunks
from dedupsite.readers.limits import MIB, Allowance
from filters.batches import batched_by_weight, sliced
from filters.messages import Message, gettext_noop

_MAX_WINDOW_BYTES = 256 * MIB
_MAX_DICTIONARY_BYTES = 32 * MIB
_PIECE_BYTES = 32 * 1024  # What follows a stream is copied, and a WARC has one for each record.
_ZLIB_WINDOWS = {"gzip": 16 + zlib.MAX_WBITS, "zlib": zlib.MAX_WBITS, "deflate": -zlib.MAX_WBITS}
_SIGNATURES = {
    "gzip": rb"\x1f\x8b",
    "bzip2": rb"BZh[1-9](1AY|\x17rE|.{0,2}\Z)",
    "xz": rb"\xfd7zX",
    "zstd": rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",
}


def compression_of(head: bytes) -> str | None:
    return next((name for name, start in _SIGNATURES.items() if re.match(start, head)), None)


class Damaged(Exception):
    """The message is the library's."""


def unpacked(chunks: Iterator[bytes], compression: str, allowance: Allowance) -> Iterator[bytes]:
    """Yield a file's content, and raise InputError unless it ends where the format says it does."""
    try:
        dictionary, chunks = _zstd_dictionary(chunks) if compression == "zstd" else (b"", chunks)
        content = decompressed(chunks, compression, dictionary=dictionary)
        for pieces in batched_by_weight(content, len, CHUNK_BYTES):
            allowance.spend(len(chunk := b"".join(pieces)))
            yield chunk
    except EOFError:
        cut = Message("the {compression} file is cut short", compression=compression)
        raise InputError(cut) from None
    except Damaged as error:
        raise InputError(
            Message(
                "the {compression} file is damaged: {cause}", compression=compression, cause=error
            )
        ) from None


def _zstd_dictionary(chunks: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    """A `.warc.zst` file can start with a frame that holds its dictionary, compressed or not."""
    file = io.BufferedReader(ChunkFile(chunks))
    if not (start := file.read(8)).startswith(b"\x5d\x2a\x4d\x18"):
        return b"", chain([start], file_chunks(file))
    size = int.from_bytes(start[4:], "little")
    if len(dictionary := file.read(min(size, _MAX_DICTIONARY_BYTES + 1))) < min(
        size, _MAX_DICTIONARY_BYTES
    ):
        raise EOFError
    if len(dictionary) == size and compression_of(dictionary[:8]) == "zstd":
        pieces = batched_by_weight(
            decompressed([dictionary], "zstd"), len, _MAX_DICTIONARY_BYTES + 1
        )
        dictionary = b"".join(next(pieces, list[bytes]()))
    if len(dictionary) > _MAX_DICTIONARY_BYTES:
        raise InputError(gettext_noop("the zstd file's dictionary is larger than 32 MiB"))
    return dictionary, file_chunks(file)


def decompressed(
    chunks: Iterable[bytes], compression: str, junk_after: bool = False, dictionary: bytes = b""
) -> Iterator[bytes]:
    """Yield the content of one stream after another. Raises Damaged, or EOFError if it is cut.

    With `junk_after`, what follows a stream is passed over unless it starts another. The libraries'
    own file classes take a damaged second stream for such junk, and stop without a word.
    """
    new_decompressor, errors = _codec(compression, dictionary)
    decompressor, ended = None, False
    for data in (piece for chunk in chunks for piece in sliced(chunk, _PIECE_BYTES)):
        while data or (decompressor and not decompressor.needs_input):
            if decompressor is None:
                if ended and junk_after and compression_of(data[:8]) != compression:
                    return
                if ended and not (data := data.lstrip(b"\0")):
                    break
                decompressor = new_decompressor()
            try:
                content, data = decompressor.decompress(data, CHUNK_BYTES), b""
            except errors as error:
                raise Damaged(error) from None
            if content:
                yield content
            if decompressor.eof:
                data, decompressor, ended = decompressor.unused_data, None, True
    if decompressor:
        raise EOFError


class _Zlib:
    """zlib's decompressor, with the interface of the newer ones."""

    def __init__(self, window: int) -> None:
        self._inner, self.needs_input = zlib.decompressobj(window), True

    def decompress(self, data: bytes, most: int) -> bytes:
        content = self._inner.decompress(self._inner.unconsumed_tail + data, most)
        self.eof, self.unused_data = self._inner.eof, self._inner.unused_data
        self.needs_input = len(content) < most
        return content


class _Brotli:
    def __init__(self, inner: Any) -> None:
        self._inner, self.needs_input, self.unused_data = inner, True, b""

    def decompress(self, data: bytes, most: int) -> bytes:
        content: bytes = self._inner.process(data, output_buffer_limit=most)
        self.eof = self._inner.is_finished()
        self.needs_input = not content and self._inner.can_accept_more_data()
        return content


def _codec(compression: str, dictionary: bytes) -> tuple[Callable[[], Any], type[Exception]]:
    if compression in _ZLIB_WINDOWS:
        return lambda: _Zlib(_ZLIB_WINDOWS[compression]), zlib.error
    if compression == "bzip2":
        import bz2

        return bz2.BZ2Decompressor, OSError
    if compression == "xz":
        import lzma

        return lambda: lzma.LZMADecompressor(lzma.FORMAT_XZ, _MAX_WINDOW_BYTES), lzma.LZMAError
    if compression == "br":
        import brotli

        return lambda: _Brotli(brotli.Decompressor()), brotli.error
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    try:
        shared = zstd.ZstdDict(dictionary) if dictionary else None
        zstd.ZstdDecompressor(shared)
    except (ValueError, zstd.ZstdError) as error:
        raise Damaged(error) from None
    return lambda: zstd.ZstdDecompressor(shared), zstd.ZstdError
