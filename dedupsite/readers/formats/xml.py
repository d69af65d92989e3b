"""XML as a stream of events, without entities and in bounded memory."""

from collections.abc import Iterable, Iterator
from xml.parsers import expat

from dedupsite.readers.batch import InputError
from dedupsite.readers.limits import MAX_DEPTH, MAX_RECORD_CHARS
from filters.batches import sliced
from filters.messages import Message, gettext_noop

# The tags from the root down, without their prefixes; the attributes; the element's own text.
Element = tuple[tuple[str, ...], dict[str, str], str]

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

    def __init__(self, chunks: Iterable[bytes], encoding: str | None = None) -> None:
        self.root = ""
        self._chunks = chunks
        self._unfinished = 0
        self._path: tuple[str, ...] = ()
        self._attributes: list[dict[str, str]] = []
        self._texts: list[str] = []
        self._ended: list[Element] = []
        self._names: dict[str, str] = {}
        self._parser = parser = expat.ParserCreate(encoding, intern=self._names)
        parser.buffer_text = True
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
        if len(held) < _MAX_TEXT_CHARS:
            self._texts[-1] = held + text if held else text.lstrip()

    def _end(self, name: str) -> None:
        self._ended.append((self._path, self._attributes.pop(), self._texts.pop()))
        self._path = self._path[:-1]


def _refuse_entity(*declaration: object) -> None:
    raise InputError(gettext_noop("the XML uses entities of its own, which are not allowed"))
