"""XML as a stream of events, without entities and in bounded memory."""

import re
from collections.abc import Iterable, Iterator
from xml.parsers import expat

from dedupsite.readers.batch import InputError
from dedupsite.readers.formats import NOTICE
from dedupsite.readers.limits import MAX_DEPTH, MAX_RECORD_CHARS
from dedupsite.readers.parts import NoRecords, Part
from dedupsite.readers.storable import SURROGATE
from filters.batches import sliced
from filters.messages import Message, gettext_noop

# The tags from the root down, without their prefixes; the attributes; the element's own text.
Element = tuple[tuple[str, ...], dict[str, str], str]

AN_HTML_PAGE = Message(
    "this is an HTML page, not a list of URLs: for its text, use {--format} documents; for the "
    "URLs in it, {--format} text"
)
# XML cannot carry an undecodable byte or a control character, so each travels
# as a private character of the last plane.
_SHIFT = 0x10FE00 - 0xDC00
_SHIFTED = re.compile("[\U0010fe00-\U0010feff]")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_BARE_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#[0-9]{1,7}|#x[0-9A-Fa-f]{1,6});)")
_UNFINISHED = re.compile(r"(?:&[#\w]*|<[!\[A-Z]*|\]\]?)\Z")
_MAX_NAMES = 10_000
_MAX_TEXT_CHARS = 128 * 1024
_PIECE_BYTES = 64 * 1024
_AT_THE_END = {
    expat.errors.codes[message]
    for message in (
        expat.errors.XML_ERROR_NO_ELEMENTS,
        expat.errors.XML_ERROR_UNCLOSED_TOKEN,
        expat.errors.XML_ERROR_PARTIAL_CHAR,
        expat.errors.XML_ERROR_UNCLOSED_CDATA_SECTION,
    )
}


class Elements:
    """Yields each element as it ends. `root` is known as soon as the first one starts."""

    def __init__(
        self, chunks: Iterable[bytes], encoding: str | None = None, longest: int = _MAX_TEXT_CHARS
    ) -> None:
        self._longest = longest
        self.root = ""
        self._chunks = chunks
        self._unfinished = 0
        self._path: tuple[str, ...] = ()
        self._attributes: list[dict[str, str]] = []
        self._texts: list[str] = []
        self._ended: list[Element] = []
        self._names: dict[str, str] = {}
        self._parser = parser = expat.ParserCreate(encoding, intern=self._names)
        parser.buffer_text, parser.buffer_size = True, _PIECE_BYTES
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self._text
        parser.EntityDeclHandler = parser.SkippedEntityHandler = _refuse_entity

    def __iter__(self) -> Iterator[Element]:
        try:
            for chunk in self._chunks:
                for piece in sliced(chunk, _PIECE_BYTES):
                    self._unfinished += len(piece)
                    self._parser.Parse(piece)
                    # The parser holds an unfinished tag or comment whole, and every name it meets.
                    if self._unfinished > MAX_RECORD_CHARS:
                        raise InputError(
                            gettext_noop("the XML has a tag or comment of more than 8 MiB")
                        )
                    if len(self._names) > _MAX_NAMES:
                        raise InputError(
                            Message(
                                "the XML has more than {limit} different names",
                                limit=f"{_MAX_NAMES:,}",
                            )
                        )
                    ended, self._ended = self._ended, []
                    yield from ended
            self._parser.Parse(b"", True)
        except expat.ExpatError as error:
            if error.code in _AT_THE_END:
                raise InputError(gettext_noop("the XML is cut short")) from None
            problem = expat.ErrorString(error.code)
            if error.code == expat.errors.codes[expat.errors.XML_ERROR_INVALID_TOKEN]:
                problem = gettext_noop("a character that is not allowed there, such as & for &amp;")
            raise InputError(
                Message(
                    "the XML is not valid on line {line}: {cause}", line=error.lineno, cause=problem
                )
            ) from None
        yield from self._ended

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        if len(self._path) >= MAX_DEPTH:
            raise InputError(
                Message("the XML is nested more than {limit} levels deep", limit=MAX_DEPTH)
            )
        self._unfinished = 0
        self._path += (name.rpartition(":")[2],)
        self.root = self._path[0]
        self._attributes.append(attributes)
        self._texts.append("")

    def _text(self, text: str) -> None:
        self._unfinished = 0
        held = self._texts[-1]
        if len(held) < self._longest:
            self._texts[-1] = held + text if held else text.lstrip()

    def _end(self, name: str) -> None:
        self._ended.append((self._path, self._attributes.pop(), self._texts.pop()))
        self._path = self._path[:-1]


def _refuse_entity(*declaration: object) -> None:
    raise InputError(gettext_noop("the XML uses entities of its own, which are not allowed"))


def text_elements(chunks: Iterator[str], part: Part, longest: int = _MAX_TEXT_CHARS) -> Elements:
    """For XML as scripts write it, with a notice before it or with bare ampersands.

    Its texts need `restored`.
    """
    return Elements(map(_encoded, _mended(_from_its_start(chunks, part), part)), "utf-8", longest)


def restored(text: str) -> str:
    return text if text.isascii() else _SHIFTED.sub(_unshifted, text)


def _unshifted(match: re.Match[str]) -> str:
    code = ord(match[0]) - _SHIFT
    return chr(code if code >= 0xDC20 else code - 0xDC00)


def _encoded(text: str) -> bytes:
    if not text.isascii():
        text = SURROGATE.sub(lambda match: chr(ord(match[0]) + _SHIFT), text)
    return _CONTROL.sub(lambda match: chr(ord(match[0]) + 0xDC00 + _SHIFT), text).encode()


def _from_its_start(chunks: Iterator[str], part: Part) -> Iterator[str]:
    first = next(chunks, "")
    if re.match(r"(?i)\s*<!doctype html", first):
        raise NoRecords(AN_HTML_PAGE)
    # The text is decoded already, and blank lines before a declaration are an error.
    start = re.match(rf"[\s\ufeff]*(?P<notice>{NOTICE})?(?:<\?xml\s[^>]*\?>)?", first)
    assert start
    if start["notice"]:
        part.warn(gettext_noop("passed over a script's notice before the XML"))
    yield "\n" * start[0].count("\n") + first[start.end() :]
    yield from chunks


def _mended(chunks: Iterator[str], part: Part) -> Iterator[str]:
    """Escape each ampersand that starts no entity of XML's own, but leave CDATA as it is."""
    held, in_data = "", False
    for chunk in chunks:
        text = held + chunk
        cut = _UNFINISHED.search(text, max(0, len(text) - 12))
        text, held = (text[: cut.start()], cut[0]) if cut else (text, "")
        pieces = re.split(r"(<!\[CDATA\[|\]\]>)", text)
        for index, piece in enumerate(pieces):
            if index % 2:
                in_data = piece != "]]>"
            elif not in_data and "&" in piece:
                pieces[index], count = _BARE_AMPERSAND.subn("&amp;", piece)
                if count:
                    part.warn(gettext_noop("the XML has a bare &, which was read as itself"))
        yield "".join(pieces)
    yield held
