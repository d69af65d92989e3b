"""XML sitemaps. An index of sitemaps is explained, and never fetched."""

import re
from collections.abc import Iterator

from dedupsite.readers.batch import Detail, InputError
from dedupsite.readers.formats.xml import Elements
from dedupsite.readers.parts import NoRecords, Part
from dedupsite.readers.records import Record, sampled
from dedupsite.readers.storable import SURROGATE, one_line
from filters.messages import Message, gettext_noop

_HTML = Message("this is an HTML page, not a list of URLs: for its text, use {--format} documents")
_KEPT = ("lastmod", "changefreq", "priority")
# XML cannot carry an undecodable byte, so it travels as a private character of the last plane.
_SHIFT = 0x10FE00 - 0xDC00
_SHIFTED = re.compile("[\U0010fe00-\U0010feff]")


def read_sitemap(chunks: Iterator[str], part: Part) -> Iterator[Record]:
    return sampled(_records(chunks), "loc", part)


def _records(chunks: Iterator[str]) -> Iterator[Record]:
    elements = Elements(_encoded(chunks), "utf-8")
    number = 0
    urls: list[str] = []
    columns: dict[str, str] = {}
    try:
        for path, _, text in elements:
            if path[0] != "urlset":
                break
            if len(path) == 3 and path[2] == "loc":
                urls = [*urls[:1], _restored(text)]
            elif len(path) == 3 and path[2] in _KEPT:
                columns[path[2]] = _restored(text).strip()
            elif len(path) == 2:
                if path[1] == "loc":
                    urls = [_restored(text)]
                if urls or path[1] == "url":
                    number += 1
                    fault = gettext_noop("the entry has several URLs") if urls[1:] else None
                    detail = Detail(columns) if columns else None
                    yield Record(number, urls[0] if urls else "", detail, fault)
                urls, columns = [], {}
    except InputError:
        if elements.root in ("", "urlset"):
            raise
    if elements.root == "sitemapindex":
        raise NoRecords(
            gettext_noop(
                "this is a sitemap index, which lists other sitemaps and no pages; nothing "
                "is ever fetched, so download those sitemaps and give them instead"
            )
        )
    if elements.root.lower() == "html":
        raise NoRecords(_HTML)
    if elements.root != "urlset":
        root = one_line(elements.root, 40)
        raise NoRecords(
            Message("the XML is not a sitemap: its root is <{root}>, not <urlset>", root=root)
        )
    if not number:
        raise NoRecords(gettext_noop("the sitemap is empty"))


def _encoded(chunks: Iterator[str]) -> Iterator[bytes]:
    started = False
    for chunk in chunks:
        if not started and re.match(r"(?i)\s*<!doctype html", chunk):
            raise NoRecords(_HTML)
        if not started and (declaration := re.match(r"[\s\ufeff]*<\?xml\s[^>]*\?>", chunk)):
            # The text is decoded already, and blank lines before a declaration are an error.
            chunk = "\n" * declaration[0].count("\n") + chunk[declaration.end() :]
        started = True
        if not chunk.isascii():
            chunk = SURROGATE.sub(lambda match: chr(ord(match[0]) + _SHIFT), chunk)
        yield chunk.encode()


def _restored(text: str) -> str:
    return text if text.isascii() else _SHIFTED.sub(lambda match: chr(ord(match[0]) - _SHIFT), text)
