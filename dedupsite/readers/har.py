"""The entries of an HTTP Archive, as requests."""

import base64
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import urlencode

from dedupsite.readers.batch import Detail
from dedupsite.readers.json_stream import OVERSIZED
from dedupsite.readers.parts import Part
from dedupsite.readers.records import TOO_LARGE, Record, sampled
from dedupsite.readers.requests import BAD_METHOD, body_bytes, content_type_in, method_named
from filters.phrases import gettext_noop

_FORM = "application/x-www-form-urlencoded"


def read_har_entries(entries: Iterator[tuple[int, Any]], part: Part) -> Iterator[Record]:
    return sampled((_record(number, entry) for number, entry in entries), "url", part)


def _get(value: Any, *path: str) -> Any:
    for name in path:
        if value is OVERSIZED:
            break
        value = value.get(name) if isinstance(value, dict) else None
    return value


def _record(number: int, entry: Any) -> Record:
    url, post = _get(entry, "request", "url"), _get(entry, "request", "postData")
    if url is OVERSIZED:
        return Record(number, "…", None, TOO_LARGE)
    if not isinstance(url, str):
        return Record(number, "", None, gettext_noop("the record lacks the URL's field"))
    found = {
        "method": _get(entry, "request", "method"),
        "status": _get(entry, "response", "status"),
        "type": _get(entry, "response", "content", "mimeType"),
        "time": _get(entry, "startedDateTime"),
    }
    columns = {name: value for name, value in found.items() if isinstance(value, str | int)}
    method = method_named(found["method"])
    if method is None:
        return Record(number, url, Detail(columns), BAD_METHOD)
    text, params, kind = _get(post, "text"), _get(post, "params"), _get(post, "mimeType")
    if text is OVERSIZED or params is OVERSIZED:
        return Record(number, url, Detail(columns), TOO_LARGE)
    if not kind or not isinstance(kind, str):
        kind = content_type_in(_get(entry, "request", "headers"))
    body = body_bytes(text) if isinstance(text, str) else b""
    if body and _get(post, "encoding") == "base64":
        with suppress(ValueError):
            body = base64.b64decode(body, validate=True)
    if not body and isinstance(params, list):
        body, kind = urlencode([_pair(param) for param in params]).encode(), _FORM
    return Record(number, url, Detail(columns, method, body, kind if body else ""))


def _pair(param: Any) -> tuple[bytes, bytes]:
    name, value = _get(param, "name"), _get(param, "value") or _get(param, "fileName")
    return body_bytes(str(name or "")), body_bytes(str(value or ""))
