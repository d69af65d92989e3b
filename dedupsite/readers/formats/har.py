"""The entries of an HTTP Archive, as requests."""

import base64
import codecs
import hashlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import urlencode

from dedupsite.readers.batch import UNKNOWN_BODY, Detail
from dedupsite.readers.detect.page_encoding import page_text
from dedupsite.readers.fields.requests import BAD_METHOD, body_bytes, header_in, method_named
from dedupsite.readers.fields.responses import media_type, response_in, with_data
from dedupsite.readers.formats.json_stream import OVERSIZED
from dedupsite.readers.parts import Part
from dedupsite.readers.records import TOO_LARGE, Record, sampled
from filters.messages import gettext_noop
from filters.urls.fingerprints import fingerprint

_FORM = "application/x-www-form-urlencoded"
_HEADERS = ("location", "refresh", "link", "xrobotstag")
_WITH_BODY = ("POST", "PUT", "PATCH")


def read_har_entries(entries: Iterator[tuple[int, Any]], part: Part) -> Iterator[Record]:
    records = (_with_response(_record(number, entry), entry, part) for number, entry in entries)
    return sampled(records, "url", part)


def _with_response(record: Record, entry: Any, part: Part) -> Record:
    if not (part.responses and record.detail):
        return record
    headers, content = (_get(entry, "response", name) for name in ("headers", "content"))
    text, columns = _get(content, "text"), dict(record.detail.columns)
    body = body_bytes(text) if isinstance(text, str) else b""
    if _get(content, "encoding") == "base64":
        body = _from_base64(body) or b""
    elif body:
        columns["type"] = f"{media_type(str(columns.get('type', '')))}; charset=utf-8"
    columns |= {f"header {name}": header_in(headers, name) for name in _HEADERS}
    columns["redirect url"] = _get(entry, "response", "redirectURL")
    columns["truncated"] = text is OVERSIZED or (bool(body) and _is_cut(entry, body))
    columns["digest"] = hashlib.sha1(body, usedforsecurity=False).hexdigest()
    kind = str(columns.get("type", ""))
    response = response_in(columns, page_text(body, kind) if body and "html" in kind else "")
    if body and response and response.is_data:
        response = with_data(response, page_text(body, kind))
    return record._replace(detail=record.detail._replace(response=response))


def _is_cut(entry: Any, body: bytes) -> bool:
    """Browsers save only the start of a long or failed response. A text may lack its BOM."""
    size = _get(entry, "response", "content", "size")
    is_short = isinstance(size, int) and size > len(body) + len(codecs.BOM_UTF8)
    return is_short or bool(_get(entry, "response", "_error"))


def _from_base64(text: bytes) -> bytes | None:
    with suppress(ValueError):
        return base64.b64decode(text, validate=True)
    return None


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
        kind = header_in(_get(entry, "request", "headers"), "contenttype")
    body = body_bytes(text) if isinstance(text, str) else b""
    if body and _get(post, "encoding") == "base64":
        body = _from_base64(body) or body
    parts = params if not body and isinstance(params, list) else []
    if parts:
        body, kind = urlencode([pair for part in parts for pair in _pairs(part)]).encode(), _FORM
    if _lacks_body(_get(entry, "request"), method, body, parts):
        # Only this very entry, should its file come again, is surely the same request.
        own = fingerprint(ascii([number, found, _get(entry, "request")])).hex()
        body, kind = body + f"[unknown body {own}]".encode(), UNKNOWN_BODY
    return Record(number, url, Detail(columns, method, body, kind if body else ""))


def _pairs(part: Any) -> list[tuple[bytes, bytes]]:
    name, value = (str(_get(part, field) or "") for field in ("name", "value"))
    pairs = [(name, value)]
    if _get(part, "fileName"):
        pairs += [(f"{name};{f}", str(_get(part, f) or "")) for f in ("fileName", "contentType")]
    return [(body_bytes(key), body_bytes(text)) for key, text in pairs]


def _lacks_body(request: Any, method: str, body: bytes, parts: list[Any]) -> bool:
    """Say whether the request may have sent more than the file holds."""
    if parts:
        return any(_get(part, "fileName") and _get(part, "value") in (None, "") for part in parts)
    size, length = _get(request, "bodySize"), header_in(_get(request, "headers"), "contentlength")
    sizes = [int(n) for n in map(str, (size, length)) if n.isdecimal() and len(n) < 20]
    if not body and (_get(request, "postData", "_file") or _get(request, "postData", "_sha1")):
        return True
    if sizes:
        return max(sizes) > len(body)
    # The format has -1 for a size that is not known.
    unsure = size == -1 or bool(_get(request, "postData", "mimeType"))
    untold = _get(request, "postData", "text") is None
    return unsure and untold and method in _WITH_BODY
