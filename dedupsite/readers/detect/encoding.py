"""Bytes to text. What is neither declared nor UTF-8 is left to chardet.

A byte that cannot be read becomes a lone surrogate, for its record to reject.
"""

import codecs
import re
from collections.abc import Iterator
from itertools import chain

from dedupsite.readers.batch import AmbiguousInput, InputError
from dedupsite.readers.containers.chunks import CHUNK_BYTES, HEAD_BYTES
from dedupsite.readers.detect.guess import (
    decodes,
    foreign_words,
    guess_encoding,
    likelihoods,
    mostly_decodes,
)
from dedupsite.readers.limits import MIB
from dedupsite.readers.parts import NoRecords, Part
from dedupsite.readers.storable import one_line
from filters.batches import sliced
from filters.messages import Message, gettext_noop

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    b"\x84\x31\x95\x33": "gb18030",
}
# Files that go by the first name are often written in the second, which includes it.
_SUPERSETS = {
    "gbk": "gb18030",
    "gb2312": "gb18030",
    "big5": "cp950",
    "big5hkscs": "cp950",
    "utf-8-sig": "utf-8",
}
_USUAL_NAMES = {"cp950": "big5", "cp1252": "windows-1252"}
_NOT_FOR_FILES = {"idna", "punycode", "unicode-escape", "raw-unicode-escape", "undefined"}
WIDE = ("utf-16", "utf-32")
_NOT_TEXT = bytes(byte for byte in range(32) if byte not in b"\t\n\v\f\r\x1b")
_XML_ENCODING = re.compile(rb"""\s*<\?xml\s[^<>]{0,99}?encoding\s*=\s*["']([\w.:-]+)""").match
_LOOK_AHEAD_BYTES = 4 * MIB


def _mark(error: UnicodeError) -> tuple[str, int]:
    """As `surrogateescape`, which gives up on the bytes below 0x80 that UTF-16 has."""
    assert isinstance(error, UnicodeDecodeError)
    return "".join(chr(0xDC00 + byte) for byte in error.object[error.start : error.end]), error.end


codecs.register_error("dedupsite.mark", _mark)


def codec_named(name: str) -> str:
    """Return Python's name for an encoding. Raises InputError if there is none."""
    try:
        codec = codecs.lookup(name.strip()).name
        if codec not in _NOT_FOR_FILES and "a".encode(codec):
            return _SUPERSETS.get(codec, codec)
    except (LookupError, ValueError):
        pass
    raise InputError(
        Message(
            "unknown encoding '{name}' ({--encoding}): try utf-8, utf-16, gb18030, big5 or "
            "windows-1252",
            name=one_line(name, 40),
        )
    )


def is_binary(head: bytes) -> bool:
    controls = len(head) - len(head.translate(None, _NOT_TEXT))
    return controls > len(head) / 20 and not re.search(rb"(?m)^\w+://", head)


def is_text(content: bytes, content_type: str = "") -> bool:
    head = content[:HEAD_BYTES]
    return not is_binary(head) or bool(marked_encoding(head)[0]) or "utf-16" in content_type.lower()


def marked_encoding(head: bytes) -> tuple[str | None, bytes]:
    """Return the encoding that a byte order mark or UTF-16's zeros show, and that mark."""
    mark = next((mark for mark in _MARKS if head.startswith(mark)), b"")
    if not mark and b"\0" in head:
        return next(iter(likelihoods(head, "utf-16-le utf-16-be")), None), mark
    return _MARKS.get(mark), mark


def decoded(head: bytes, chunks: Iterator[bytes], part: Part, live: bool) -> Iterator[str]:
    """Yield the text of a file's chunks, whose first bytes are `head`."""
    named = codec_named(part.options.encoding) if part.options.encoding else ""
    evident, mark = marked_encoding(head)
    if not (evident or "").startswith(WIDE) and is_binary(head):
        if not named.startswith(WIDE):
            raise NoRecords(gettext_noop("the file is binary, not a list of URLs"))
        evident = named if named.endswith("e") else f"{named}-le"
    if named and (evident or named.startswith(WIDE)) and not (evident or "").startswith(named):
        raise _not_in(named, evident)
    if codec := evident or (named if named and not _has_ascii(named) else ""):
        part.found_encoding(codec)
        return _decode(chain([next(chunks)[len(mark) :]], chunks), codec)
    return _decode_when_needed(head, chunks, part, named, live)


def sure_encoding(data: bytes, part: Part) -> str:
    """Return the encoding of a file, with a warning unless it is UTF-8, or raise AmbiguousInput."""
    codec, is_sure = guess_encoding(data)
    codec = codec_named(codec)
    name = _USUAL_NAMES.get(codec, codec)
    if not is_sure:
        raise AmbiguousInput(
            Message(
                "the encoding cannot be told for sure: name it with {--encoding}, such as {names}",
                names=", ".join(dict.fromkeys([name, "utf-8", "gb18030", "big5"])),
            )
        )
    if codec != "utf-8":
        guessed = Message(
            "the encoding was guessed to be {name}; if '{example}' is garbled, use {--encoding}",
            name=name,
            example=one_line(b" ".join(foreign_words(data)[:3]).decode(codec, "replace"), 40),
        )
        part.warn(guessed, codec)
    return codec


def _decode_when_needed(
    head: bytes, chunks: Iterator[bytes], part: Part, named: str, live: bool
) -> Iterator[str]:
    """ASCII reads the same in every candidate, so the choice waits for a byte that is not."""
    part.found_encoding(_USUAL_NAMES.get(named, named) or "utf-8")
    for chunk in chunks:
        if chunk.isascii():
            yield chunk.decode("ascii")
            continue
        held = b""
        for more in chain([chunk], chunks):
            held += more
            is_plain = live and decodes(held, "utf-8")
            if is_plain or len(held) >= _LOOK_AHEAD_BYTES:
                break
        if named:
            _check_named(held, named, part)
        codec = named or _xml_encoding(head, held) or sure_encoding(held, part)
        part.found_encoding(_USUAL_NAMES.get(codec, codec))
        yield from _decode(chain(sliced(held, CHUNK_BYTES), chunks), codec)


def _xml_encoding(head: bytes, sample: bytes) -> str | None:
    """Return the encoding that an XML file declares, unless it is plainly UTF-8 or does not fit."""
    if not (found := _XML_ENCODING(head)) or decodes(sample, "utf-8"):
        return None
    from resiliparse.parse.encoding import map_encoding_to_html5

    name = map_encoding_to_html5(found[1].decode(), fallback_utf8=False)
    return codec if name and mostly_decodes(sample, codec := codec_named(name)) else None


def _check_named(data: bytes, named: str, part: Part) -> None:
    words = foreign_words(data)
    failures = sum(not decodes(word, named) for word in words)
    if failures > len(words) / 2 and failures >= min(3, len(data.splitlines())):
        raise _not_in(named, codec_named(guess_encoding(data).codec))
    if named != "utf-8" and decodes(b" ".join(words), "utf-8") and guess_encoding(data).is_sure:
        part.warn(
            Message(
                "read as {encoding}, as {--encoding} says, though it looks like UTF-8",
                encoding=part.encoding,
            )
        )


def _has_ascii(codec: str) -> bool:
    plain = b"http://a/~{+-\\\x1b$B"
    return plain.decode(codec, "replace") == plain.decode()


def error_handler(codec: str) -> str:
    return "surrogateescape" if codec == "utf-8" else "dedupsite.mark"


def _decode(chunks: Iterator[bytes], codec: str) -> Iterator[str]:
    try:
        yield from codecs.iterdecode(chunks, codec, error_handler(codec))
    except UnicodeError:
        raise _not_in(codec) from None


def _not_in(named: str, actual: str | None = None) -> AmbiguousInput:
    hint = (
        Message(", but seems to be in {encoding}", encoding=_USUAL_NAMES.get(actual, actual))
        if actual
        else ""
    )
    named = _USUAL_NAMES.get(named, named)
    return AmbiguousInput(
        Message(
            "the file is not in {named}{hint}: change {--encoding}, or leave it out",
            named=named,
            hint=hint,
        )
    )
