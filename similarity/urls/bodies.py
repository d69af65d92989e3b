"""The names in a request's body, by which it belongs to an endpoint."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

from filters.requests import FORM, JSON, MULTIPART, body_format
from filters.urls.fingerprints import fingerprint

# One URL often serves many operations, as for GraphQL, JSON-RPC and forms that tunnel a method.
_CHOOSES_THE_OPERATION = ("operationName", "method", "_method", "action")
_GRAPHQL = re.compile(r"\s*(?:query|mutation|subscription|fragment)\b[^{]*\{|\s*\{").match
_LITERAL = re.compile(r'"(?:[^"\\]|\\.|(?!))*+"|\b[0-9][0-9.]*|\s+')
_PART_NAME = re.compile(rb'(?im)^content-disposition:[^\n]{0,200}?\bname="?([^";\r\n]*)')
_ELEMENT = re.compile(rb"<([A-Za-z_][^\s/<>]*)")
_INDEX = re.compile(r"\[[0-9]+\]")


class Body(NamedTuple):
    kind: str  # Bodies of two kinds are never one endpoint's.
    pairs: list[tuple[str, str]]  # Nested names are dotted.


def read_body(body: bytes, content_type: str) -> Body:
    """A body whose names cannot be read is of a kind of its own."""
    if not body:
        return Body("", [])
    kind = body_format(body, content_type)
    try:
        if kind == FORM:
            found = parse_qsl(body.decode(errors="replace"), keep_blank_values=True)
            return _with_operation(kind, [(_INDEX.sub("[]", name), v) for name, v in found])
        if kind == JSON:
            return _with_operation(kind, [*_fields(json.loads(body), "")])
    except (ValueError, RecursionError):
        return Body(fingerprint(body.hex()).hex(), [])
    if kind == MULTIPART and (names := _PART_NAME.findall(body)):
        return Body(kind, [(name.decode(errors="replace"), "") for name in names])
    # In XML, an element's name can be the operation's, so only equal sets of them are alike.
    elements = sorted({*_ELEMENT.findall(body)}) if body.lstrip().startswith(b"<") else [body]
    return Body(fingerprint(b" ".join(elements).hex()).hex(), [])


def _fields(value: Any, name: str) -> Iterator[tuple[str, str]]:
    if value and isinstance(value, dict):
        for key, own in value.items():
            yield from _fields(own, f"{name}.{key}" if name else key)
    elif value and isinstance(value, list):
        for own in value:
            yield from _fields(own, name)
    else:
        yield name, str(value)


def _with_operation(kind: str, pairs: list[tuple[str, str]]) -> Body:
    operations = {f"{name}={value}" for name, value in pairs if name in _CHOOSES_THE_OPERATION}
    queries = (value for name, value in pairs if name == "query" and _GRAPHQL(value))
    return Body(repr((kind, sorted({*operations, *(_LITERAL.sub("", q) for q in queries)}))), pairs)
