"""Finds a request's method, body and content type among a record's fields."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from dedupsite.readers.batch import Detail
from dedupsite.readers.fields.url_column import plain_name
from dedupsite.readers.parts import Part
from dedupsite.readers.records import Record
from filters.messages import gettext_noop

BAD_METHOD = gettext_noop("the method is not valid")
_TOKEN = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,31}")
_VERBS = {
    *("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "TRACE", "CONNECT", "QUERY"),
    *("PROPFIND", "PROPPATCH", "MKCOL", "COPY", "MOVE", "LOCK", "UNLOCK", "REPORT", "PURGE"),
}
_NAMES = {
    "method": "method httpmethod requestmethod verb httpverb 方法 请求方法 请求方式 請求方法",
    "request body": "requestbody reqbody postdata postbody formdata requestdata requestpayload "
    "请求体 請求體 请求正文 请求参数",
    "body": "body payload data json",
    "request type": "requestcontenttype requesttype requestheaderscontenttype",
    "type": "contenttype headerscontenttype 内容类型",
    "request headers": "requestheaders",
    "headers": "headers header",
    "status": "status statuscode httpstatus responsecode responsestatus 状态码",
    "response": "response responsebody",
}
_ROLES = {name: role for role, names in _NAMES.items() for name in names.split()}
_PAGE = re.compile(r"(?i)\s*<(?:!doctype html|html)")
_ARCHIVED_METHOD = re.compile(r"(?i)[?&]__wb_method=([a-z]{1,32})(?=&|\Z)")

Fields = dict[str, Any]


def method_named(value: Any) -> str | None:
    """Return the method in upper case, GET for none, or None if it cannot be one."""
    text = "" if value is None else value.strip() if isinstance(value, str) else "?"
    return (text.upper() or "GET") if not text or _TOKEN.fullmatch(text) else None


def body_bytes(value: Any) -> bytes:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    try:
        return text.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError:
        return text.encode("utf-8", "surrogatepass")


def header_in(headers: Any, plain: str) -> str:
    """Look for a name, given in its plain form, in an object or a list of names and values."""
    pairs: Iterable[tuple[Any, Any]] = ()
    if isinstance(headers, dict):
        pairs = headers.items()
    elif isinstance(headers, list):
        pairs = ((h.get("name"), h.get("value")) for h in headers if isinstance(h, dict))
    for name, value in pairs:
        if plain_name(str(name)) == plain:
            value = value[0] if isinstance(value, list) and value else value
            return value if isinstance(value, str) else ""
    return ""


def with_archived_method(record: Record, key: Any = "") -> Record:
    """pywb appends any method but GET to a capture's URL or index key, and the body after it."""
    detail, url = record.detail, record.text
    key = key if isinstance(key, str) else ""
    found = _ARCHIVED_METHOD.search(key) or _ARCHIVED_METHOD.search(url)
    if not (found and detail) or detail.body:
        return record
    own = {found[0][1:].lower(), *url.lower().partition("?")[2].split("&")}
    body = "&".join(pair for pair in key.partition("?")[2].split("&") if pair.lower() not in own)
    return record._replace(detail=detail._replace(method=found[1].upper(), body=body_bytes(body)))


class Requests:
    """Makes records of rows or objects. A `method` field counts only if it holds HTTP methods."""

    def __init__(self, column: str, sample: Sequence[Fields], part: Part) -> None:
        self._parents = column.split(".")[:-1]
        self._part = part
        values = Counter(
            str(value).strip().upper()
            for fields in sample
            if (value := self._roles_in(fields).get("method"))
        )
        verbs = sum(values[verb] for verb in _VERBS)
        # None until a record has the field.
        self._has_methods = 2 * verbs >= values.total() if values else None

    def record(self, line: int, text: str, columns: Fields, fields: Fields) -> Record:
        """`fields` is the record as it was written, and `columns` what is kept of it."""
        record = self._record(line, text, columns, fields)
        return with_archived_method(record, fields["urlkey"]) if "urlkey" in fields else record

    def _record(self, line: int, text: str, columns: Fields, fields: Fields) -> Record:
        found = self._roles_in(fields)
        written = found.get("method")
        if written and self._has_methods is None and str(written).strip().upper() in _VERBS:
            self._has_methods = True
        method = method_named(written) if self._has_methods else "GET"
        if method is None:
            return Record(line, text, Detail(columns), BAD_METHOD)
        body = found.get("request body")
        if "request body" not in found and method not in ("GET", "HEAD"):
            body = self._plain_body(found)
        if body is None or body == "":
            return Record(line, text, Detail(columns, method) if columns else None)
        kind = found.get("request type") or header_in(found.get("request headers"), "contenttype")
        if not kind and "status" not in found:
            kind = found.get("type") or header_in(found.get("headers"), "contenttype")
        if not kind and isinstance(body, dict | list):
            kind = "application/json"
        kind = kind if isinstance(kind, str) else ""
        return Record(line, text, Detail(columns, method, body_bytes(body), kind))

    def _plain_body(self, found: Fields) -> Any:
        """Beside a status code, a field that is only called `body` may be the response's."""
        body = found.get("body")
        if not body or "status" not in found or "response" in found:
            return body
        if "html" in str(found.get("type")) or _PAGE.match(str(body)):
            return None
        self._part.warn(
            gettext_noop(
                "the body beside a status code was taken as the request's; if it is the "
                "response's, rename that column to response_body"
            )
        )
        return body

    def _roles_in(self, fields: Fields) -> Fields:
        found = _by_role(fields)
        holder: Any = fields
        for parent in self._parents:
            holder = holder.get(parent) if isinstance(holder, dict) else None
        if self._parents and isinstance(holder, dict) and self._parents[-1] != "response":
            found.pop("body", None)  # It may be the very object that holds the URL.
            found.update(_by_role(holder))
        request = fields.get("request") or fields.get("req")
        if isinstance(request, dict):
            found.pop("body", None)
            for role, value in _by_role(request).items():
                found[f"request {role}" if role in ("body", "type", "headers") else role] = value
        return found


def _by_role(fields: Fields) -> Fields:
    found: Fields = {}
    for name, value in fields.items():
        role = _role_of(name) if len(name) < 40 else None
        if role and (found.get(role) in (None, "") or (value and name.lower() == "body")):
            found[role] = value
    return found


@lru_cache(maxsize=4096)
def _role_of(name: str) -> str | None:
    return _ROLES.get(plain_name(name))
