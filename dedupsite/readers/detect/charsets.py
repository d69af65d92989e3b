"""A whole page's bytes to text, by what it declares and by what its bytes bear out."""

import re
from collections.abc import Callable

from dedupsite.readers.batch import InputError
from dedupsite.readers.containers.compression import HEAD_BYTES
from dedupsite.readers.detect import guessing
from dedupsite.readers.detect.encoding import codec_named, is_binary, marked_encoding, shares_ascii
from dedupsite.readers.storable import SURROGATE

_CHARSET = re.compile(r"""(?i)charset\s{0,9}=[\s"']{0,9}([\w.:-]{1,40})""")
_DECLARATION = re.compile(
    rb"(?is)<!--.*?(?:-->|\Z)"
    rb"""|<(?:meta\s[^<>]{0,300}?charset|\?xml\s[^<>]{0,99}?encoding)\s{0,9}=[\s"']{0,9}([\w.:-]+)"""
)
_FOREIGN = re.compile(rb"[\x80-\xff]")
_ASCII = bytes(range(128))
# What browsers take these names to mean.
_LABELS = {"x-gbk": "gbk", "gb_2312-80": "gbk", "x-sjis": "cp932", "windows-874": "cp874"}
_SUPERSETS = {"iso8859-1": "cp1252", "ascii": "cp1252", "shift_jis": "cp932", "euc_kr": "cp949"}
_DECLARED_WITHIN = 64 * 1024
_EVIDENCE_BYTES = 4096
_SURELY_UTF8_BYTES = 30


def is_text(content: bytes, content_type: str = "") -> bool:
    head = content[:HEAD_BYTES]
    wide = (_header_codec(content_type) or "").startswith("utf-16")
    return wide or bool(marked_encoding(head)[0]) or not is_binary(head)


def page_text(
    content: bytes,
    content_type: str = "",
    named: str | None = None,
    on_guess: Callable[[str], None] | None = None,
) -> str:
    """Decode by the byte order mark, `named`, the header, a meta tag or a guess, in that order.

    A declaration that the bytes contradict is passed over. This never fails: a byte that cannot be
    read becomes a lone surrogate. `on_guess` is told of any guess other than UTF-8.
    """
    evident, mark = marked_encoding(content[:HEAD_BYTES])
    header = _header_codec(content_type)
    chosen = evident or (codec_named(named) if named else None)
    if not chosen and header and header.startswith("utf-16") and b"\0" in content:
        chosen = header
    if chosen:
        return _decoded(content[len(mark) :], chosen)
    declared = [codec for codec in (header, _meta_codec(content)) if codec and _fits_markup(codec)]
    # Many servers say Latin-1 of whatever they send, and it fits any bytes.
    declared.sort(key=lambda codec: codec == "cp1252")
    foreign = len(content.translate(None, _ASCII))
    if foreign and guessing.decodes(content, "utf-8"):
        unlikely = foreign >= _SURELY_UTF8_BYTES or declared[:1] in ([], ["cp1252"])
        declared.insert(0 if unlikely else len(declared), "utf-8")
    for codec in declared:
        text = _decoded(content, codec)
        if guessing.decodes(content, codec) or SURROGATE.subn("", text)[1] <= foreign // 20:
            return text
    codec = _guess(content)
    if on_guess and codec != "utf-8":
        on_guess(codec)
    return _decoded(content, codec)


def _decoded(content: bytes, codec: str) -> str:
    codec = codec + "-le" if codec in ("utf-16", "utf-32") else codec
    return content.decode(codec, "surrogateescape" if codec == "utf-8" else "dedupsite.mark")


def _fits_markup(codec: str) -> bool:
    return codec == "iso2022_jp" or shares_ascii(codec)


def _codec(label: str) -> str | None:
    try:
        codec = codec_named(_LABELS.get(label.lower(), label))
    except InputError:
        return None
    return _SUPERSETS.get(codec, codec)


def _header_codec(content_type: str) -> str | None:
    found = _CHARSET.search(content_type)
    return _codec(found[1]) if found else None


def _meta_codec(content: bytes) -> str | None:
    labels = (found[1] for found in _DECLARATION.finditer(content, 0, _DECLARED_WITHIN))
    label = next(filter(None, labels), None)
    return _codec(label[:40].decode()) if label else None


def _guess(content: bytes) -> str:
    first = _FOREIGN.search(content)
    if not first:
        return "utf-8"
    start = max(first.start() - 20, 0)
    words = guessing.foreign_words(content[start : start + _EVIDENCE_BYTES])
    # A word of Chinese may be the whole sample, cut in the middle of a character.
    sample = b" ".join(words).decode("utf-8", "replace")
    good = sum(char > "\x7f" for char in sample) - sample.count("\ufffd")
    if good > 2 * sample.count("\ufffd"):
        return "utf-8"
    return guessing.legacy_encoding(words) or guessing.detected(words) or "cp1252"
