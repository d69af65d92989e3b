"""Bytes to text. A byte that cannot be read becomes a lone surrogate, for its record to reject."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain

from dedupsite.readers.batch import AmbiguousInput, InputError
from dedupsite.readers.detect import guessing
from dedupsite.readers.limits import MIB
from dedupsite.readers.parts import NoRecords, Part
from dedupsite.readers.storable import one_line
from filters.phrases import gettext_noop

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    b"\x84\x31\x95\x33": "gb18030",
}
# Files that go by the first name are often written in the second, which includes it.
_SUPERSETS = {"gbk": "gb18030", "gb2312": "gb18030", "big5": "cp950", "utf-8-sig": "utf-8"}
_USUAL_NAMES = {"cp950": "big5", "cp1252": "windows-1252"}
_NOT_FOR_FILES = {"idna", "punycode", "unicode-escape", "raw-unicode-escape", "undefined"}
_NOT_TEXT = re.compile(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_DECLARED = re.compile(rb"""\s*<\?xml[^>]*encoding=["']([\w-]+)""")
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
        gettext_noop(
            "unknown encoding '{name}' (--encoding): try utf-8, utf-16, gb18030, big5 or "
            "windows-1252"
        ).format(name=one_line(name, 40))
    )


def decoded(head: bytes, chunks: Iterator[bytes], part: Part, live: bool) -> Iterator[str]:
    """Yield the text of the chunks, whose first bytes are `head`."""
    named = codec_named(part.options.encoding) if part.options.encoding else None
    evident, mark = marked_encoding(head)
    if not (evident or "").startswith(("utf-16", "utf-32")) and is_binary(head):
        if not (named or "").startswith(("utf-16", "utf-32")):
            raise NoRecords(gettext_noop("the file is binary, not a list of URLs"))
        evident = named if named and named.endswith("e") else f"{named}-le"
    if evident:
        part.found_encoding(evident)
        if named and named not in (evident, evident.removesuffix("-le").removesuffix("-be")):
            raise _not_in(named, evident)
        return _decode(chain([next(chunks)[len(mark) :]], chunks), evident)
    if named and named.startswith(("utf-16", "utf-32")):
        raise _not_in(named)
    if named and not shares_ascii(named):
        part.found_encoding(named)
        return _decode(chunks, named)
    return _decode_when_needed(head, chunks, part, named, live)


def marked_encoding(head: bytes) -> tuple[str | None, bytes]:
    """Return the encoding that a byte order mark or UTF-16's zeros show, and that mark."""
    mark = next((mark for mark in _MARKS if head.startswith(mark)), b"")
    return _MARKS.get(mark) or _unmarked_utf16(head), mark


def shares_ascii(codec: str) -> bool:
    plain = b"http://a/~{+-\\\x1b$B"
    return plain.decode(codec, "replace") == plain.decode()


def _unmarked_utf16(head: bytes) -> str | None:
    for codec, high, low in (("utf-16-le", 1, 0), ("utf-16-be", 0, 1)):
        zeros = head[high::2].count(0)
        if zeros > max(len(head) / 16, 3, 8 * head[low::2].count(0)):
            text = head.decode(codec, "ignore")
            if not is_binary(text.encode()):
                return codec
    return None


def is_binary(head: bytes) -> bool:
    return len(_NOT_TEXT.findall(head)) > len(head) / 20 and not re.search(rb"(?m)^\w+://", head)


def _not_in(named: str, actual: str | None = None) -> AmbiguousInput:
    hint = (
        gettext_noop(", but seems to be in {encoding}").format(
            encoding=_USUAL_NAMES.get(actual, actual)
        )
        if actual
        else ""
    )
    named = _USUAL_NAMES.get(named, named)
    return AmbiguousInput(
        gettext_noop("the file is not in {named}{hint}: change --encoding, or leave it out").format(
            named=named, hint=hint
        )
    )


def _decode(chunks: Iterator[bytes], codec: str) -> Iterator[str]:
    errors = "surrogateescape" if codec == "utf-8" else "dedupsite.mark"
    decoder = codecs.getincrementaldecoder(codec)(errors)
    try:
        for chunk in chunks:
            yield decoder.decode(chunk)
        yield decoder.decode(b"", final=True)
    except UnicodeError:
        raise _not_in(codec) from None


def _decode_when_needed(
    head: bytes, chunks: Iterator[bytes], part: Part, named: str | None, live: bool
) -> Iterator[str]:
    """ASCII reads the same in every candidate, so the choice waits for a byte that is not."""
    part.found_encoding(_USUAL_NAMES.get(named, named) if named else "utf-8")
    for chunk in chunks:
        if chunk.isascii():
            yield chunk.decode("ascii")
            continue
        held, words = _look_ahead(chunk, chunks, live)
        if named:
            _check_named(named, held[0], words, part)
        codec = named or _guess(head, words, part)
        part.found_encoding(_USUAL_NAMES.get(codec, codec))
        yield from _decode(chain(held, chunks), codec)


def _look_ahead(
    first: bytes, chunks: Iterator[bytes], live: bool
) -> tuple[list[bytes], list[bytes]]:
    """Return the chunks that were taken to find enough evidence, and the evidence."""
    held, words, unfinished, size = [], [], b"", 0
    for chunk in chain([first], chunks):
        held.append(chunk)
        size += len(chunk)
        data = unfinished + chunk
        end = max(data.rfind(b"\n"), data.rfind(b"\r"), data.rfind(b" "), data.rfind(b'"')) + 1
        words += guessing.foreign_words(data[:end])
        unfinished = data[end:]
        if len(words) >= guessing.ENOUGH_WORDS or size >= _LOOK_AHEAD_BYTES:
            break
        if live and words and guessing.decodes(b" ".join(words), "utf-8"):
            break
    else:
        return held, words + guessing.foreign_words(unfinished)
    return held, words or [_whole_start(word) for word in guessing.foreign_words(unfinished)[:1]]


def _whole_start(word: bytes) -> bytes:
    """The last word may stop in the middle of a character, and be all the evidence there is."""
    starts = [word[:-cut] for cut in range(1, 5)]
    return next((start for start in starts if guessing.decodes(start, "utf-8")), starts[-1])


def _check_named(named: str, chunk: bytes, words: list[bytes], part: Part) -> None:
    failures = sum(not guessing.decodes(word, named) for word in words)
    if failures > len(words) / 2 and (failures > 2 or failures >= len(chunk.splitlines())):
        raise _not_in(
            named, "utf-8" if guessing.is_utf8(words) else guessing.legacy_encoding(words)
        )
    if named != "utf-8" and guessing.is_utf8(words):
        part.warn(
            gettext_noop(
                "read as {encoding}, as --encoding says, though it looks like UTF-8"
            ).format(encoding=part.encoding)
        )


def _guess(head: bytes, words: list[bytes], part: Part) -> str:
    if guessing.is_utf8(words):
        if words and all(map(guessing.may_be_gbk, words)):
            part.warn(_doubt("utf-8", words) + " gb18030")
        return "utf-8"
    if declared := _DECLARED.match(head):
        try:
            codec = codec_named(declared[1].decode())
        except InputError:
            codec = "utf-8"
        if shares_ascii(codec) and all(guessing.decodes(word, codec) for word in words):
            return codec
    if likeliest := guessing.legacy_encoding(words):
        part.warn(_doubt(likeliest, words))
        return likeliest
    if len(words) == 1 and sum(byte > 0x7F for byte in words[0]) <= 3:
        return "utf-8"  # A stray byte or a character cut in two, which costs only its record.
    other = guessing.detected(words)
    hint = gettext_noop(" (perhaps {other})").format(other=other) if other else ""
    raise AmbiguousInput(
        gettext_noop(
            "the text is not UTF-8, and does not read as GB18030, Big5 or Windows-1252: "
            "name its encoding with --encoding{hint}"
        ).format(hint=hint)
    )


def _doubt(codec: str, words: list[bytes]) -> str:
    example = one_line(b" ".join(words[:3]).decode(codec, "replace"), 40)
    name = _USUAL_NAMES.get(codec, codec)
    return gettext_noop(
        "the encoding was guessed to be {name}; if '{example}' is garbled, use --encoding"
    ).format(name=name, example=example)
