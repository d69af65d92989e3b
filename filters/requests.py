"""Fingerprints of requests: a method, a URL and a body."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import quote

from filters.rules import Rules
from filters.urls.canonical import canonical_url
from filters.urls.escapes import canonical_pairs, name_of
from filters.urls.fingerprints import fingerprint, fingerprint_of_fields

FORM, JSON, MULTIPART = "form", "json", "multipart"

_FORM = re.compile(rb"[\w.%+\[\]$:*~-]+=[^&\s]*(?:&[^&\s]*)*")
_OPENING_BOUNDARY = re.compile(rb"\s*--([^\r\n]{1,70})\r?\n")
_NAMED_BOUNDARY = re.compile(r'boundary=(?:"([^"]+)"|([^;\s]+))', re.IGNORECASE)


def request_fingerprint(
    method: str,
    url: str,
    body: bytes | str | None = b"",
    headers: Mapping[str, str] | None = None,
    *,
    include_headers: Iterable[str] = (),
    rules: Rules | None = None,
) -> bytes:
    """Return 16 bytes that are equal for requests that ask for the same thing.

    Form bodies compare as queries do, JSON without regard to key order or white space, multipart
    without regard to the boundary, and others by their bytes. Content-Type says which a body is;
    without it, the body's look does. Only the headers in `include_headers` count themselves.
    A GET without a body has its URL's fingerprint. `rules` come from `load_rules`.
    Raises InvalidURL.
    """
    given = {name.lower(): value for name, value in (headers or {}).items()}
    wanted = [include_headers] if isinstance(include_headers, str) else include_headers
    named = [
        f"{name}:{given[name].strip()}" for name in sorted({*map(str.lower, wanted)} & {*given})
    ]
    content = body.encode() if isinstance(body, str) else body or b""
    canonical = rules.canonical(url) if rules else canonical_url(url)
    return request_key(method, canonical, content, given.get("content-type", ""), named)


def request_key(
    method: str, canonical: str, body: bytes, content_type: str, headers: Iterable[str] = ()
) -> bytes:
    """The fingerprint of a request whose URL is canonical already, under whatever rules."""
    method, counted = method.upper(), [header.encode() for header in headers]
    if method == "GET" and not body and not counted:
        return fingerprint(canonical)
    fields = [method.encode(), canonical.encode(), _canonical_body(body, content_type)]
    return fingerprint_of_fields(fields + counted)


def _canonical_body(body: bytes, content_type: str) -> bytes:
    """Return the body's one spelling. One that does not parse stands for itself."""
    kind = body_format(body, content_type)
    if kind == FORM:
        pairs = canonical_pairs(quote(body, safe="%+&=;"))
        return "&".join(sorted(pairs, key=name_of)).encode()
    if kind == MULTIPART:
        return _canonical_multipart(body, content_type)
    return _canonical_json(body) if kind == JSON else body


def body_format(body: bytes, content_type: str) -> str:
    """Return what the body may be parsed as, or "". With no type, its look decides."""
    kind = content_type.partition(";")[0].strip().lower()
    if kind.endswith(("/json", "+json")) or (not kind and body.lstrip()[:1] in (b"{", b"[")):
        return JSON
    if kind == "application/x-www-form-urlencoded" or (not kind and _FORM.fullmatch(body)):
        return FORM
    return MULTIPART if kind.startswith("multipart/") or not kind else ""


class _Spelled(str):
    """JSON that is written out already. Numbers stay as written: as floats, some would merge."""


def _canonical_json(body: bytes) -> bytes:
    def spell(value: Any) -> str:
        if isinstance(value, list):
            return f"[{','.join(map(spell, value))}]"
        return value if isinstance(value, _Spelled) else json.dumps(value)

    def spell_object(pairs: list[tuple[str, Any]]) -> _Spelled:
        pairs.sort(key=lambda pair: pair[0])
        return _Spelled("{" + ",".join(f"{spell(k)}:{spell(v)}" for k, v in pairs) + "}")

    # A fixed limit, because where recursion fails depends on the caller and on the Python.
    if _depth(body) > 100:
        return body
    try:
        value = json.loads(
            body, object_pairs_hook=spell_object, parse_int=_Spelled, parse_float=_Spelled
        )
    except (ValueError, RecursionError):
        return body
    return spell(value).encode()


def _depth(body: bytes) -> int:
    depth = deepest = 0
    for bracket in re.sub(rb'"[^"\\]*(?:\\.[^"\\]*)*"?|[^\[\]{}"]+', b"", body):
        depth += 1 if bracket in b"[{" else -1
        deepest = max(deepest, depth)
    return deepest


def _canonical_multipart(body: bytes, content_type: str) -> bytes:
    if named := _NAMED_BOUNDARY.search(content_type):
        boundary = (named[1] or named[2]).encode()
    elif (opening := _OPENING_BOUNDARY.match(body)) and b"--" + opening[1] + b"--" in body:
        boundary = opening[1]
    else:
        return body
    parts = (b"\n" + body).split(b"\n--" + boundary)
    return b"".join(b"%d:%b" % (len(part), part) for part in parts) if parts[1:] else body
