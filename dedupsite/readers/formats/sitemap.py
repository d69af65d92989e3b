"""XML sitemaps. An index of sitemaps is explained, and never fetched."""

from collections.abc import Iterator

from dedupsite.readers.batch import Detail, InputError
from dedupsite.readers.formats.xml import AN_HTML_PAGE, restored, text_elements
from dedupsite.readers.parts import NoRecords, Part
from dedupsite.readers.records import Record, sampled
from dedupsite.readers.storable import one_line
from filters.messages import Message, gettext_noop

_KEPT = ("lastmod", "changefreq", "priority")


def read_sitemap(chunks: Iterator[str], part: Part) -> Iterator[Record]:
    return sampled(_records(chunks, part), "loc", part)


def _records(chunks: Iterator[str], part: Part) -> Iterator[Record]:
    elements = text_elements(chunks, part)
    number = 0
    urls: list[str] = []
    columns: dict[str, str] = {}
    try:
        for path, _, text in elements:
            if path[0] != "urlset":
                break
            if len(path) == 3 and path[2] == "loc":
                urls = [*urls[:1], restored(text)]
            elif len(path) == 3 and path[2] in _KEPT:
                columns[path[2]] = restored(text).strip()
            elif len(path) == 2:
                if path[1] == "loc":
                    urls = [restored(text)]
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
        raise NoRecords(AN_HTML_PAGE)
    if elements.root != "urlset":
        root = one_line(elements.root, 40)
        raise NoRecords(
            Message(
                "this is XML with the root <{root}>, not a sitemap, a feed or Burp's items: "
                "to pick the URLs out of it, use {--format} text",
                root=root,
            )
        )
    if not number:
        raise NoRecords(gettext_noop("the sitemap is empty"))
