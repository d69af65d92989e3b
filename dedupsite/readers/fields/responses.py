"""Finds a record's response, in the columns that crawlers write or in what they captured."""

import base64
import hashlib
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

from dedupsite.readers.batch import MAX_DOCUMENT_BYTES, MAX_URL_BYTES
from dedupsite.readers.fields.url_column import plain_name
from dedupsite.readers.limits import TITLE_CHARS
from dedupsite.readers.storable import one_line, storable_text, utf8_size
from filters.outlines import outline_of_text
from filters.responses import ODD, Response

# Each as `plain_name` spells it, and the surest first.
_NAMES = {
    "status": "statuscode httpstatuscode httpstatus responsecode httpcode 状态码 狀態碼 status",
    "type": "contenttype mimetype mime 内容类型 type",
    "redirect": "redirecturl redirecturi redirectedto redirectedtourl redirectsto redirectto "
    "redirecttarget redirecttargeturl redirectlocation redirect location finalurl 重定向网址",
    "canonical": "canonicallinkelement1 canonicallinkelement canonicalurl canonical "
    "canonicallink httpcanonical relcanonical 规范网址",
    "link": "link",
    "digest": "hash digest payloaddigest bodyhash contenthash hashbodysha256 hashbodysha1 "
    "hashbodymd5 bodysha256 bodysha1 bodymd5 sha256 sha1 md5",
    "title": "title1 title pagetitle titletag 标题 标题1 標題",
    "robots": "metarobots1 metarobots xrobotstag1 xrobotstag robots indexabilitystatus noindex",
    "time": "crawltimestamp timestamp crawledat fetchedat fetchtime crawltime time date",
    "words": "wordcount words nowords 字数",
    "html": "html",
    "body": "body",
    "text": "text 正文",
}
_ROLES = {n: (role, rank) for role, ns in _NAMES.items() for rank, n in enumerate(ns.split())}
_WRAPPER = re.compile(r"^(?:response)?(?:headers?)?")
_STATUS = re.compile(r"\s*(?:HTTP\S*\s+)?([1-5][0-9]{2})(?:\.0)?(?:\s|\Z)")
_DIGEST = re.compile(
    r"(?i)(?:(md5|sha-?1|sha-?256|sha-?512):)?([0-9a-f]{32,128}|[a-z2-7]{26,103})=*"
)
_ALGORITHMS = {16: "md5", 20: "sha1", 32: "sha256", 64: "sha512"}
_OF_NOTHING = {hashlib.new(name, usedforsecurity=False).digest() for name in _ALGORITHMS.values()}
_CANONICAL_LINK = re.compile(r"""(?i)<([^<>]*+)>[^<]{0,200}?rel\s*=\s*["']?canonical\b""")
_TIME = re.compile(r"\s*(\d{4})[-/]?(\d\d)[-/]?(\d\d)[T ]?(\d\d)?:?(\d\d)?:?(\d\d)?")
_HTML = re.compile(r"(?i)\s*<(?:!doctype\s+html|html|head|body|\?xml|!--)")


def response_in(columns: Mapping[str, Any], html: str = "", text: str = "") -> Response | None:
    """Return None unless the record has a status or a page. It never fails on an odd value."""
    roles = _roles(tuple(columns))
    if not html and roles.keys().isdisjoint(("status", "html", "body")):
        return None

    def first(role: str) -> str:
        values = (columns[name] for name in roles.get(role, ()))
        listed = (value[0] if isinstance(value, list) and value else value for value in values)
        texts = (str(v).strip() for v in listed if type(v) in (str, int, float))
        return storable_text(next((text for text in texts if text not in ("", "-")), ""))

    html = html or first("html") or (body if _HTML.match(body := first("body")) else "")
    written = first("status")
    status = int(found[1]) if (found := _STATUS.match(written)) else ODD
    # A column called "status" may be about something else.
    if "status" not in roles or (not found and written[:1].isalpha() and _only_status(roles)):
        if not html:
            return None
        status = -1
    words = first("words").removesuffix(".0").replace(",", "")
    robots = " ".join(f"{columns[name]}".lower() for name in roles.get("robots", ()))
    response = Response(
        None if status < 0 else status,
        media_type(first("type")),
        address(first("redirect")),
        address(first("canonical")) or canonical_in(first("link")),
        digest_of(first("digest")),
        one_line(first("title"), TITLE_CHARS),
        "noindex" in robots or "true" in robots,
        time_of(first("time")),
        int(words) if words.isdecimal() and len(words) < 10 else None,
        partial=status == 206,
    )
    return with_page(response, html) if html else with_text(response, text or first("text"))


def _only_status(roles: Mapping[str, tuple[str, ...]]) -> bool:
    return all(plain_name(name) == "status" for name in roles["status"])


@lru_cache(maxsize=256)
def _roles(names: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
    found = (
        (*_ROLES[plain], name)
        for name in names
        for own in [plain_name(name)]
        if (plain := own if own in _ROLES else _WRAPPER.sub("", own)) in _ROLES
        # "Response Time" is a duration, and a bare "link" is no header.
        and own not in ("responsetime", "link")
    )
    roles: dict[str, tuple[str, ...]] = {}
    for role, _, name in sorted(found):
        roles[role] = (*roles.get(role, ()), name)
    return roles


def with_page(response: Response, html: str) -> Response:
    """Add what the markup tells. An error has an outline too, by which its like are known."""
    from dedupsite.readers.fields.outline import read_markup

    if utf8_size(html := storable_text(html)) > MAX_DOCUMENT_BYTES:
        return response
    markup = read_markup(html)
    whole = response.succeeded and not response.partial
    return response._replace(
        redirect=response.redirect or address(markup.refresh) * whole,
        canonical=address(markup.canonical) or response.canonical,
        title=one_line(markup.title, TITLE_CHARS) or response.title,
        noindex=response.noindex or markup.noindex,
        outline=markup.outline * (whole or response.is_error),
    )


def with_text(response: Response, text: str) -> Response:
    fits = 0 < utf8_size(text := storable_text(text)) <= MAX_DOCUMENT_BYTES
    if not (fits and response.succeeded) or response.partial:
        return response
    return response._replace(outline=outline_of_text(text))


def media_type(written: str) -> str:
    media = written.partition(";")[0].partition(",")[0].strip().lower()
    return one_line(media, 100) if "/" in media and media != "warc/revisit" else ""


def address(written: str) -> str:
    return storable_text(written.strip()) if len(written) <= MAX_URL_BYTES else ""


def canonical_in(link_header: str) -> str:
    found = _CANONICAL_LINK.search(link_header)
    return address(found[1]) if found else ""


def time_of(written: str) -> str:
    found = _TIME.match(written)
    return "".join(found.groups("00")) if found and found[1][:2] in ("19", "20") else ""


def digest_of(written: str) -> str:
    """Return "" for an unknown algorithm or spelling, and for the digest of an empty body."""
    raw = b""
    if found := _DIGEST.fullmatch(written.strip()):
        with suppress(ValueError):
            raw = base64.b32decode(found[2].upper() + "=" * (-len(found[2]) % 8))
        if not (found[1] and len(raw) in _ALGORITHMS):
            with suppress(ValueError):
                raw = bytes.fromhex(found[2])
    name = _ALGORITHMS.get(len(raw), "")
    named = found and found[1] and found[1].lower().replace("-", "")
    # A crawler that has no digest may write zeros.
    usable = name and named in (None, name) and raw not in _OF_NOTHING and any(raw)
    return f"{name}:{raw.hex()}" if usable else ""
