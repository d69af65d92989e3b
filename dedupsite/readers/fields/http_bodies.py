"""Undoes the transfer and content encodings of a captured HTTP response, in bounded memory."""

import re
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from dedupsite.readers.batch import MAX_DOCUMENT_BYTES
from dedupsite.readers.containers.compression import HEAD_BYTES, compression_of
from dedupsite.readers.detect import guessing
from dedupsite.readers.detect.encoding import is_binary
from filters.phrases import gettext_noop

_ENOUGH = MAX_DOCUMENT_BYTES + 1
_CHUNK_SIZE = re.compile(rb"(?:\r?\n)?([0-9A-Fa-f]{1,16})[ \t]{0,9}(?:;[^\r\n]{0,999})?\r?\n")
_MAX_CODINGS = 4
_MAX_STREAMS = 100


class Undecodable(Exception):
    """The message says why, as a clause."""


def decoded_payload(body: bytes, transfer_encoding: str, content_encoding: str) -> bytes:
    """Return the content, or enough of it to show that it is over a document's limit.

    Many crawlers store the decoded body under the original headers, which is allowed for.
    """
    codings = re.findall(r"[^\s,]+", f"{content_encoding},{transfer_encoding}".lower())
    if "chunked" in codings:
        body = _joined(body)
    codings = [name for name in codings if name not in ("chunked", "identity", "none")]
    if len(codings) > _MAX_CODINGS:
        raise Undecodable(
            gettext_noop("it is encoded more than {limit} times over").format(limit=_MAX_CODINGS)
        )
    for name in reversed(codings):
        if not body or len(body) >= _ENOUGH:
            break
        body = _unpacked(body, name.removeprefix("x-"))
    return body


def _joined(body: bytes) -> bytes:
    """A capture that was cut short gives the chunks that it has."""
    content, at = bytearray(), 0
    while size := _CHUNK_SIZE.match(body, at):
        if not (length := int(size[1], 16)):
            return bytes(content)
        content += body[size.end() : size.end() + length]
        at = min(size.end() + length, len(body))
    if at and len(body) - at > 20:
        raise Undecodable(gettext_noop("its chunks are damaged"))
    return bytes(content) if at else body


def _unpacked(body: bytes, coding: str) -> bytes:
    unpackers = {"gzip": _gzip, "deflate": _deflate, "br": _brotli, "zstd": _zstd}
    if coding in ("gzip", "zstd") and compression_of(body[:8]) != coding:
        return body
    if coding in unpackers and (content := unpackers[coding](body)) is not None:
        return content
    # These have no signature, so only their look tells that the bytes are decoded already.
    marked_up = body[:99].lstrip().startswith(b"<")
    if not is_binary(body[:HEAD_BYTES]) and (marked_up or guessing.decodes(body, "utf-8")):
        return body
    if coding in unpackers:
        raise Undecodable(
            gettext_noop("its {coding} data is cut short or damaged").format(coding=coding)
        )
    raise Undecodable(gettext_noop("its content encoding is unknown"))


def _streams(body: bytes, new_decompressor: Callable[[], Any]) -> bytes | None:
    content, signature = b"", body[:2]
    for _ in range(_MAX_STREAMS):
        decompressor = new_decompressor()
        piece: bytes = decompressor.decompress(body, _ENOUGH - len(content))
        content += piece
        if len(content) >= _ENOUGH:
            return content
        if not decompressor.eof:
            break
        if not (body := decompressor.unused_data).startswith(signature):
            return content
    return None


def _inflated(body: bytes, window: int) -> bytes | None:
    with suppress(zlib.error):
        return _streams(body, lambda: zlib.decompressobj(window))
    return None


def _gzip(body: bytes) -> bytes | None:
    return _inflated(body, 16 + zlib.MAX_WBITS)


def _deflate(body: bytes) -> bytes | None:
    """Servers send it with zlib's wrapper, as the standard says, and without."""
    content = _inflated(body, zlib.MAX_WBITS)
    return _inflated(body, -zlib.MAX_WBITS) if content is None else content


def _brotli(body: bytes) -> bytes | None:
    import brotli

    decompressor = brotli.Decompressor()
    with suppress(brotli.error):
        content: bytes = decompressor.process(body, output_buffer_limit=_ENOUGH)
        if len(content) >= _ENOUGH or decompressor.is_finished():
            return content
    return None


def _zstd(body: bytes) -> bytes | None:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    with suppress(zstd.ZstdError):
        return _streams(body, zstd.ZstdDecompressor)
    return None
