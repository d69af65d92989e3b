"""The HTML in which browsers export their bookmarks."""

import html
import re
from collections.abc import Iterator
from html.parser import HTMLParser

from dedupsite.readers.batch import InputError
from dedupsite.readers.limits import MAX_RECORD_CHARS, TITLE_CHARS
from dedupsite.readers.parts import NoRecords, Part
from dedupsite.readers.records import Record, sampled, titled
from filters.messages import gettext_noop

_HREF = re.compile(r"""(?i)\shref\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))""")
_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos|#[0-9]{1,7}|#x[0-9A-Fa-f]{1,6});")


class _Links(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.found: list[tuple[int, str, str]] = []  # The line, the URL and the title.
        self._open: tuple[int, str] | None = None
        self._title = ""

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if tag in ("a", "dt", "dd", "dl"):
            self.handle_endtag("a")
        # The parser's own attributes have `&section=` as `§ion=`.
        if tag == "a" and (href := _HREF.search(self.get_starttag_text() or "")):
            url = _ENTITY.sub(lambda entity: html.unescape(entity[0]), "".join(href.groups("")))
            self._open, self._title = (self.getpos()[0], url), ""

    def handle_data(self, data: str) -> None:
        self._title = (self._title + data)[: 2 * TITLE_CHARS]

    def handle_endtag(self, tag: str) -> None:
        if tag in ("a", "dl") and self._open:
            self.found.append((*self._open, self._title))
            self._open = None


def read_bookmarks(chunks: Iterator[str], part: Part) -> Iterator[Record]:
    return sampled((titled(*link, part) for link in _links(chunks)), "url", part)


def _links(chunks: Iterator[str]) -> Iterator[tuple[int, str, str]]:
    parser, count = _Links(), 0
    for chunk in chunks:
        try:
            parser.feed(chunk)
        except AssertionError:  # Its answer to an odd `<![`.
            raise InputError(gettext_noop("the bookmarks file is cut short or damaged")) from None
        if len(parser.rawdata) > MAX_RECORD_CHARS:
            break
        count += len(parser.found)
        yield from parser.found
        parser.found = []
    if "<" in parser.rawdata:
        raise InputError(gettext_noop("the bookmarks file is cut short or damaged"))
    parser.handle_endtag("a")
    yield from parser.found
    if not count + len(parser.found):
        raise NoRecords(gettext_noop("it holds no URLs"))
