"""RSS and Atom: a record for each item's own link."""

from collections.abc import Iterator

from dedupsite.readers.formats.xml import restored, text_elements
from dedupsite.readers.parts import NoRecords, Part
from dedupsite.readers.records import Record, sampled, titled
from filters.messages import gettext_noop

_ITEMS = ("item", "entry")
_DATES = ("pubdate", "published", "updated", "date")


def read_feed(chunks: Iterator[str], part: Part) -> Iterator[Record]:
    return sampled(_records(chunks, part), "link", part)


def _records(chunks: Iterator[str], part: Part) -> Iterator[Record]:
    number, item = 0, dict[str, str]()
    for path, attributes, text in text_elements(chunks, part):
        *parents, name = map(str.lower, path)
        if name in _ITEMS and len(path) <= 3:
            number += 1
            url = item.get("link") or item.get("guid", "")
            dated = {"published": item["date"]} if "date" in item else {}
            yield titled(number, url, item.get("title", ""), part, **dated)
            item = {}
        elif parents and parents[-1] in _ITEMS and len(path) <= 4:
            if name == "link" and "href" in attributes:
                text = attributes["href"] * (attributes.get("rel", "alternate") == "alternate")
            elif name == "guid" and attributes.get("isPermaLink", "").lower() == "false":
                continue
            if text.strip() and name in ("link", "guid", "title", *_DATES):
                item.setdefault("date" if name in _DATES else name, restored(text).strip())
    if not number:
        raise NoRecords(gettext_noop("the feed has no items"))
