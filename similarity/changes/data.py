"""Reads JSON and XML, such as feeds, as lines of data. Their spelling does not count."""

import json
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, ParseError

from defusedxml.ElementTree import fromstring

from similarity.changes.edits import Line

# By the standards of RSS and Atom, these tell when and how the feed was made.
FEED_FIELDS = {
    *(f"rss.channel.{name}" for name in ("lastBuildDate", "pubDate", "generator")),
    *("feed.updated", "feed.generator", "feed.generator.@version", "RDF.channel.date"),
}


class Data(NamedTuple):
    shape: str  # It is equal for the answers of one endpoint.
    lines: list[Line]  # Each has its field's name, a colon and the value.


def read_data(text: str) -> Data | None:
    """Return None if it is neither, or is damaged."""
    try:
        if text.lstrip().startswith("<"):
            root = fromstring(text.strip())
            shape, fields = _name(root.tag), _of_element(root, _name(root.tag))
        else:
            value = json.loads(text, parse_float=Decimal)
            first = value[0] if isinstance(value, list) and value else value
            shape, fields = (
                " ".join(sorted(first)) if isinstance(first, dict) else "",
                _of(value, ""),
            )
        return Data(shape, [Line(name, f"{name}: {own}".lstrip(": ")) for name, own in fields])
    except (ValueError, ArithmeticError, ParseError, RecursionError):
        return None


def _of(value: Any, name: str) -> Iterator[tuple[str, str]]:
    if value and isinstance(value, dict):
        for key in sorted(value):
            yield from _of(value[key], f"{name}.{key}" if name else key)
    elif value and isinstance(value, list):
        for item in value:
            yield from _of(item, f"{name}[]")
    elif isinstance(value, Decimal):
        whole, _, fraction = str(value).partition(".")
        yield (
            name,
            f"{whole}.{fraction.rstrip('0')}".rstrip(".") if fraction.isdecimal() else str(value),
        )
    else:
        yield name, json.dumps(value, ensure_ascii=False).encode(errors="replace").decode()


def _of_element(element: Element, name: str) -> Iterator[tuple[str, str]]:
    for key in sorted(element.attrib):
        yield f"{name}.@{_name(key)}", " ".join(element.attrib[key].split())
    texts = [element.text or "", *(child.tail or "" for child in element)]
    if (text := " ".join(" ".join(texts).split())) or not (len(element) or element.attrib):
        yield name, text
    for child in element:
        yield from _of_element(child, f"{name}.{_name(child.tag)}")


def _name(tag: str) -> str:
    return tag.rpartition("}")[2]
