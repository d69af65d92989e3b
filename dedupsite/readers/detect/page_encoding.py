"""Decodes a whole page, by what it declares."""

import re
from contextlib import suppress
from itertools import islice

from dedupsite.readers.containers.chunks import HEAD_BYTES
from dedupsite.readers.detect.encoding import (
    WIDE,
    codec_named,
    error_handler,
    marked_encoding,
    sure_encoding,
)
from dedupsite.readers.detect.guess import decodes, guess_encoding, mostly_decodes
from dedupsite.readers.parts import Part
from filters.lazy import lazy_pattern

_CHARSET = lazy_pattern(r"""(?i)charset\s{0,9}=[\s"']{0,9}([\w.:-]{1,40})""")
_DECLARATION = re.compile(
    rb"(?is)<!--.*?(?:-->|\Z)"
    rb"""|<(?:meta\s[^<>]{0,300}?charset|\?xml\s[^<>]{0,99}?encoding)\s{0,9}=[\s"']{0,9}([\w.:-]+)"""
)
_DECLARED_WITHIN = 64 * 1024


def page_text(content: bytes, content_type: str = "", file: Part | None = None) -> str:
    """A declaration that the bytes contradict is passed over.

    This never fails for a capture. A `file` may be named an encoding, and is refused in doubt.
    """
    codec, mark = marked_encoding(content[:HEAD_BYTES])
    named = file and file.options.encoding
    if not (codec or named) and _says_utf8(content_type):
        with suppress(UnicodeError):
            return content.decode()
    codec = codec or (named and codec_named(named)) or _declared(content, content_type)
    if not codec:
        codec = sure_encoding(content, file) if file else _likeliest(content)
    return content[len(mark) :].decode(codec, error_handler(codec))


def _says_utf8(content_type: str) -> bool:
    found = _CHARSET.search(content_type)
    return found is not None and found[1].lower() == "utf-8"


def _likeliest(content: bytes) -> str:
    return codec_named(guess_encoding(content, candidates=None).codec)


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
        if codec.startswith(WIDE):
            if b"\0" in content:
                return codec
        elif codec != "utf-8" and not content.isascii() and decodes(content, "utf-8"):
            return "utf-8"
        elif mostly_decodes(content, codec):
            return codec
    return None
