"""Bytes to text. What is neither declared nor UTF-8 is left to chardet.

A byte that cannot be read becomes a lone surrogate, for its record to reject.
"""

import codecs
import re
from collections.abc import Callable, Iterator
from itertools import chain, islice

from dedupsite.readers.batch import AmbiguousInput, InputError
from dedupsite.readers.containers.chunks import CHUNK_BYTES, HEAD_BYTES
from dedupsite.readers.limits import MIB
from dedupsite.readers.parts import NoRecords, Part
from dedupsite.readers.storable import one_line
from filters.batches import sliced
from filters.lazy import lazy_pattern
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
_WIDE = ("utf-16", "utf-32")
# A few words are too little to go by for the others, which are asked about only to be refused.
_READ_UNNAMED = (
    "gb18030",
    "cp950",
    "cp1252",
    "cp932",
    "euc_jp",
    "euc_jis_2004",
    "cp949",
    "cp1251",
    "koi8-r",
)
_CANDIDATES = (*_READ_UNNAMED, "cp1253", "cp1256")
_NOT_TEXT = re.compile(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_CHARSET = lazy_pattern(r"""(?i)charset\s{0,9}=[\s"']{0,9}([\w.:-]{1,40})""")
_DECLARATION = re.compile(
    rb"(?is)<!--.*?(?:-->|\Z)"
    rb"""|<(?:meta\s[^<>]{0,300}?charset|\?xml\s[^<>]{0,99}?encoding)\s{0,9}=[\s"']{0,9}([\w.:-]+)"""
)
_DECLARED_WITHIN = 64 * 1024
_BYTES_A_FAULT = 20  # With this many others that are not ASCII, a bad byte is a stray one.
_WORD = re.compile(rb"[\x30-\xff]+")  # No multi-byte character of the candidates has a lower byte.
_ENOUGH_WORDS, _LOOK_AHEAD_BYTES = 400, 4 * MIB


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
    return len(_NOT_TEXT.findall(head)) > len(head) / 20 and not re.search(rb"(?m)^\w+://", head)


def is_text(content: bytes, content_type: str = "") -> bool:
    head = content[:HEAD_BYTES]
    return not is_binary(head) or bool(marked_encoding(head)[0]) or "utf-16" in content_type.lower()


def marked_encoding(head: bytes) -> tuple[str | None, bytes]:
    """Return the encoding that a byte order mark or UTF-16's zeros show, and that mark."""
    mark = next((mark for mark in _MARKS if head.startswith(mark)), b"")
    if not mark and b"\0" in head:
        return _detected(head, ("utf-16-le", "utf-16-be")), mark
    return _MARKS.get(mark), mark


def decoded(head: bytes, chunks: Iterator[bytes], part: Part, live: bool) -> Iterator[str]:
    """Yield the text of a file's chunks, whose first bytes are `head`."""
    named = codec_named(part.options.encoding) if part.options.encoding else ""
    evident, mark = marked_encoding(head)
    if not (evident or "").startswith(_WIDE) and is_binary(head):
        if not named.startswith(_WIDE):
            raise NoRecords(gettext_noop("the file is binary, not a list of URLs"))
        evident = named if named.endswith("e") else f"{named}-le"
    if named and (evident or named.startswith(_WIDE)) and not (evident or "").startswith(named):
        raise _not_in(named, evident)
    if codec := evident or (named if named and not _has_ascii(named) else ""):
        part.found_encoding(codec)
        return _decode(chain([next(chunks)[len(mark) :]], chunks), codec)
    return _decode_when_needed(head, chunks, part, named, live)


def page_text(
    content: bytes,
    content_type: str = "",
    named: str | None = None,
    on_guess: Callable[[str], None] | None = None,
) -> str:
    """Decode a whole page. A declaration that its bytes contradict is passed over.

    This never fails. `on_guess` is told of any guess other than UTF-8.
    """
    codec, mark = marked_encoding(content[:HEAD_BYTES])
    codec = codec or (named and codec_named(named)) or _declared(content, content_type)
    if not codec:
        codec = "utf-8" if _is_utf8(_foreign_words(content)) else _detected(content) or "cp1252"
        if on_guess and codec != "utf-8":
            on_guess(codec)
    return content[len(mark) :].decode(codec, _errors(codec))


def _declared(content: bytes, content_type: str = "") -> str | None:
    """Return the header's encoding or the markup's, as browsers read its name, if the bytes fit."""
    from resiliparse.parse.encoding import map_encoding_to_html5

    tags = (
        tag[1].decode() for tag in _DECLARATION.finditer(content, 0, _DECLARED_WITHIN) if tag[1]
    )
    labels = [*_CHARSET.findall(content_type)[:1], *islice(tags, 1)]
    known = filter(None, (map_encoding_to_html5(label, fallback_utf8=False) for label in labels))
    # Many servers say Latin-1 of whatever they send, and it fits any bytes.
    for codec in sorted(map(codec_named, known), key="cp1252".__eq__):
        if codec.startswith(_WIDE):
            if b"\0" in content:
                return codec
        elif codec != "utf-8" and not content.isascii() and decodes(content, "utf-8"):
            return "utf-8"
        elif _mostly_decodes(content, codec):
            return codec
    return None


def _detected(sample: bytes, among: tuple[str, ...] | None = None) -> str | None:
    import chardet

    options = {"include_encodings": among, "prefer_superset": True, "no_match_encoding": None}
    found = chardet.detect_all(sample, ignore_threshold=True, **options)  # type: ignore[arg-type]
    ranked = {codec_named(f["encoding"]): f["confidence"] for f in reversed(found) if f["encoding"]}
    # One accented letter is as likely in several, and then Windows-1252 is meant.
    return max(ranked, key=lambda codec: (ranked[codec], codec == "cp1252"), default=None)


def _decode_when_needed(
    head: bytes, chunks: Iterator[bytes], part: Part, named: str, live: bool
) -> Iterator[str]:
    """ASCII reads the same in every candidate, so the choice waits for a byte that is not."""
    part.found_encoding(_USUAL_NAMES.get(named, named) or "utf-8")
    for chunk in chunks:
        if chunk.isascii():
            yield chunk.decode("ascii")
            continue
        held, words = bytearray(), list[bytes]()
        for more in chain([chunk], chunks):
            held += more
            if not more.isascii():
                words = _foreign_words(bytes(held))
                if len(words) == _ENOUGH_WORDS or (live and decodes(b" ".join(words), "utf-8")):
                    break
            if len(held) >= _LOOK_AHEAD_BYTES:
                break
        words = _foreign_words(bytes(held))  # The last may have grown.
        codec = _choose(head, words, named, len(chunk.splitlines()), part)
        part.found_encoding(_USUAL_NAMES.get(codec, codec))
        pieces = sliced(bytes(held), CHUNK_BYTES)
        yield from _decode(chain(pieces, chunks), codec)


def _choose(head: bytes, words: list[bytes], named: str, lines: int, part: Part) -> str:
    utf8, sample = _is_utf8(words), b"".join(b"page/%b/\n" % word for word in words)
    if named:
        failures = sum(not decodes(word, named) for word in words)
        if failures > len(words) / 2 and (failures > 2 or failures >= lines):
            raise _not_in(named, "utf-8" if utf8 else _detected(sample, _CANDIDATES))
        if utf8 and named != "utf-8":
            part.warn(
                Message(
                    "read as {encoding}, as {--encoding} says, though it looks like UTF-8",
                    encoding=part.encoding,
                )
            )
        return named
    if utf8:
        if words and all(map(_may_be_gbk, words)):
            part.warn(_doubt("utf-8", words, " gb18030"))
        return "utf-8"
    if head.lstrip().startswith(b"<?xml") and (
        codec := _declared(head.partition(b">")[0] + sample)
    ):
        return codec
    codec = _detected(sample, _CANDIDATES)
    if codec in _READ_UNNAMED:
        part.warn(_doubt(codec, words))
        return codec
    if len(words) == 1 and sum(byte > 0x7F for byte in words[0]) <= 3:
        return "utf-8"  # A stray byte or a character cut in two, which costs only its record.
    raise AmbiguousInput(
        Message(
            "the text is not UTF-8, and its encoding cannot be told: "
            "name its encoding with {--encoding}{hint}",
            hint=Message(" (perhaps {other})", other=codec) if codec else "",
        )
    )


def _foreign_words(data: bytes) -> list[bytes]:
    lines = (line for line in data.splitlines() if not line.isascii())
    words = (word for line in lines for word in _WORD.findall(line) if not word.isascii())
    return list(islice(words, _ENOUGH_WORDS))


def _is_utf8(words: list[bytes]) -> bool:
    """chardet rules UTF-8 out for one bad byte, which must cost only its own record."""
    valid = [word for word in words if _mostly_decodes(word, "utf-8")]
    return 4 * sum(not _may_be_gbk(word) for word in valid) >= len(words) - len(valid)


def _may_be_gbk(word: bytes) -> bool:
    """Say whether valid UTF-8 spells nothing in any alphabet, but is Chinese in GBK."""
    text = word[:200].decode("utf-8", "ignore")
    if not re.fullmatch(r"[0-9]*(?:[\x80-\u07ff][0-9]*){2,}", text):
        return False
    pages = (text.encode(f"cp{number}", "ignore") for number in range(1250, 1259))
    return len(text) not in map(len, pages) and decodes(word, "gb2312")


def _has_ascii(codec: str) -> bool:
    plain = b"http://a/~{+-\\\x1b$B"
    return plain.decode(codec, "replace") == plain.decode()


def _mostly_decodes(data: bytes, codec: str) -> bool:
    if decodes(data, codec):
        return True
    faults = data.decode(codec, "replace").count("\ufffd")
    return faults * _BYTES_A_FAULT <= len(data) - len(data.decode("ascii", "ignore"))


def decodes(data: bytes, codec: str) -> bool:
    try:
        data.decode(codec)
    except UnicodeError:
        return False
    return True


def _errors(codec: str) -> str:
    return "surrogateescape" if codec == "utf-8" else "dedupsite.mark"


def _decode(chunks: Iterator[bytes], codec: str) -> Iterator[str]:
    try:
        yield from codecs.iterdecode(chunks, codec, _errors(codec))
    except UnicodeError:
        raise _not_in(codec) from None


def _doubt(codec: str, words: list[bytes], instead: str = "") -> Message:
    return Message(
        "the encoding was guessed to be {name}; if '{example}' is garbled, use {--encoding}{other}",
        name=_USUAL_NAMES.get(codec, codec),
        example=one_line(b" ".join(words[:3]).decode(codec, "replace"), 40),
        other=instead,
    )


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
