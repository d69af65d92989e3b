"""Undoes the transfer and content encodings of a captured HTTP response, in bounded memory."""

import re
from contextlib import suppress
from typing import NamedTuple

from dedupsite.readers.batch import MAX_DOCUMENT_BYTES
from dedupsite.readers.containers.chunks import HEAD_BYTES
from dedupsite.readers.containers.compression import Damaged, compression_of, decompressed
from dedupsite.readers.detect.encoding import is_binary
from dedupsite.readers.detect.guess import decodes
from filters.batches import batched_by_weight
from filters.messages import Message, gettext_noop

_ENOUGH = MAX_DOCUMENT_BYTES + 1
_CHUNK_SIZE = re.compile(rb"(?:\r?\n)?([0-9A-Fa-f]{1,16})[ \t]{0,9}(?:;[^\r\n]{0,999})?\r?\n")
_MAX_CODINGS = 4
# Servers send deflate with zlib's wrapper, as the standard says, and without.
_COMPRESSIONS = {"gzip": ["gzip"], "deflate": ["zlib", "deflate"], "br": ["br"], "zstd": ["zstd"]}


class Undecodable(Exception):
    """The message says why, as a clause."""


class Payload(NamedTuple):
    content: bytes
    is_whole: bool  # False if its last chunk is missing.


def decoded_payload(body: bytes, transfer_encoding: str, content_encoding: str) -> Payload:
    """Return the content, or enough of it to show that it is over a document's limit.

    Many crawlers store the decoded body under the original headers, which is allowed for.
    """
    codings = re.findall(r"[^\s,]+", f"{content_encoding},{transfer_encoding}".lower())
    body, is_whole = _joined(body) if "chunked" in codings else (body, True)
    codings = [name for name in codings if name not in ("chunked", "identity", "none")]
    if len(codings) > _MAX_CODINGS:
        raise Undecodable(Message("it is encoded more than {limit} times over", limit=_MAX_CODINGS))
    for name in reversed(codings):
        if not body or len(body) >= _ENOUGH:
            break
        body = _unpacked(body, name.removeprefix("x-"))
    return Payload(body, is_whole)


def _joined(body: bytes) -> Payload:
    """A capture that was cut short gives the chunks that it has."""
    content, at = bytearray(), 0
    while size := _CHUNK_SIZE.match(body, at):
        if not (length := int(size[1], 16)):
            return Payload(bytes(content), True)
        content += body[size.end() : size.end() + length]
        at = min(size.end() + length, len(body))
    if at and len(body) - at > 20:
        raise Undecodable(gettext_noop("its chunks are damaged"))
    return Payload(bytes(content), False) if at else Payload(body, True)


def _unpacked(body: bytes, coding: str) -> bytes:
    if coding in ("gzip", "zstd") and compression_of(body[:8]) != coding:
        return body
    for compression in _COMPRESSIONS.get(coding, ()):
        with suppress(Damaged, EOFError):
            pieces = decompressed([body], compression, junk_after=True)
            enough: list[bytes] = next(batched_by_weight(pieces, len, _ENOUGH), [])
            return b"".join(enough)
    # These have no signature, so only their look tells that the bytes are decoded already.
    marked_up = body[:99].lstrip().startswith(b"<")
    if not is_binary(body[:HEAD_BYTES]) and (marked_up or decodes(body, "utf-8")):
        return body
    if coding in _COMPRESSIONS:
        raise Undecodable(Message("its {coding} data is cut short or damaged", coding=coding))
    raise Undecodable(gettext_noop("its content encoding is unknown"))
