"""Finds a record's response, in the columns that crawlers write or in what they captured."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from dedupsite.readers.batch import MAX_DOCUMENT_BYTES, MAX_URL_BYTES
from dedupsite.readers.fields.digests import digest_of
from dedupsite.readers.fields.times import time_of
from dedupsite.readers.fields.url_column import plain_name
from dedupsite.readers.fields.urls import is_full_url, is_path
from dedupsite.readers.limits import TITLE_CHARS
from dedupsite.readers.storable import one_line, storable_text, utf8_size
from filters.outlines import outline_of_text
from filters.responses import NOT_MODIFIED, ODD, REDIRECT_STATUSES, Response, forbids_indexing
from filters.urls.fingerprints import fingerprint

MAX_DATA_CHARACTERS = 2_000_000  # Longer JSON or XML is compared by its digest.
# Each as `plain_name` spells it, and the surest first.
_NAMES = {
    "status": "statuscode httpstatuscode httpstatus responsecode httpcode fetchstatus 状态码 "
    "狀態碼 status",
    "type": "contenttype mimetype mime contentmimetype 内容类型 type",
    "redirect": "redirecturl redirecturi redirectsto redirectto redirecttarget redirecttargeturl "
    "redirectlocation fetchredirect redirect location 重定向网址",
    "final": "finalurl redirectedto redirectedtourl",
    "chain": "chainstatuscodes",
    "refresh": "refresh metarefresh1 metarefresh",
    "truncated": "truncated contenttruncated warctruncated",
    "canonical": "canonicallinkelement1 canonicallinkelement canonicalurl canonical "
    "canonicallink httpcanonical relcanonical 规范网址",
    "link": "link",
    "digest": "hash digest payloaddigest contentdigest bodyhash contenthash hashbodysha256 "
    "hashbodysha1 hashbodymd5 hashbodysha512 bodysha256 bodysha1 bodymd5 bodysha512 sha256 sha1 "
    "md5 sha512",
    "title": "title1 title pagetitle titletag 标题 标题1 標題",
    "robots": "metarobots1 metarobots xrobotstag1 xrobotstag robots indexabilitystatus noindex",
    "time": "crawltimestamp timestamp crawledat fetchedat fetchtime crawltime time date",
    "words": "nocontentwords wordcount words nowords 字数",
    "html": "html",
    "body": "body",
    "text": "text 正文",
}
_ROLES = {n: (role, rank) for role, ns in _NAMES.items() for rank, n in enumerate(ns.split())}
_WRAPPER = re.compile(r"^(?:response)?(?:headers?)?")
_STATUS = re.compile(r"\s*(?:HTTP\S*\s+)?([1-5][0-9]{2})(?:\s|\Z)")
_MEDIA_TYPE = re.compile(r"(?:text|application|image|audio|video|font)/[\w.+-]+(?:;.{0,60})?")
_DECIMAL = re.compile(r"\d{1,9}\.0+|\d(?:\.\d{1,15})?[Ee]\+?0?\d")
_PERMANENT = {"301", "308"}
# It follows redirects, and files the last answer under the URL that it asked for.
_KATANA = {"request.method", "response.status_code"}
_REVISIT = "warc/revisit"
_CANONICAL_LINK = re.compile(r"""(?i)<([^<>]*+)>[^<]{0,200}?rel\s*=\s*["']?canonical\b""")
_HTML = re.compile(r"(?i)\s*<(?:!doctype\s+html|html|head|body|\?xml|!--)")


def response_in(columns: Mapping[str, Any], html: str = "", text: str = "") -> Response | None:
    """Return None unless the record has a status or a page. It never fails on an odd value."""
    roles = _roles(tuple(columns))
    if not html and roles.keys().isdisjoint(("status", "html", "body", "type")):
        return None

    def first(role: str) -> str:
        values = (columns[name] for name in roles.get(role, ()))
        listed = (value[0] if isinstance(value, list) and value else value for value in values)
        texts = (str(v).strip() for v in listed if type(v) in (str, int, float))
        return storable_text(next((text for text in texts if text not in ("", "-")), ""))

    html = html or first("html") or (body if _HTML.match(body := first("body")) else "")
    written = _whole_number(first("status"))
    status = int(found[1]) if (found := _STATUS.match(written)) else ODD
    if not found and first("type") == _REVISIT:
        status = NOT_MODIFIED
    # A column called "status" may be about something else.
    elif (
        "status" not in roles
        or (html and not written)
        or (not found and written[:1].isalpha() and _only_status(roles))
    ):
        if not html:
            return None
        status = -1
    words = _whole_number(first("words")).replace(",", "")
    robots = ",".join(f"{columns[name] or ''}".lower() for name in roles.get("robots", ()))
    response = Response(
        None if status < 0 else status,
        media_type(first("type") or _old_type(columns)),
        "",
        address(first("canonical")) or canonical_in(first("link")),
        digest_of(first("digest")),
        one_line(first("title"), TITLE_CHARS),
        forbids_indexing(robots) or "true" in robots,
        time_of(first("time")),
        int(words) if words.isdecimal() and len(words) < 10 else None,
    )
    if status in REDIRECT_STATUSES:
        target = first("redirect")
        if target == columns.get("location", columns.get("Location")) and not _is_target(target):
            target = ""
        response = response._replace(redirect=address(target or first("final")))
    elif response.succeeded and (final := address(first("final"))):
        chain = " ".join(f"{columns[name]}" for name in roles.get("chain", ()))
        hops = set(re.findall(r"\d{3}", chain)[:-1])
        response = response._replace(redirect=final, permanent=bool(hops) and hops <= _PERMANENT)
    elif response.succeeded and columns.keys() >= _KATANA:
        response = response._replace(may_hide_redirect=True)
    response = with_refresh(response, first("refresh"))
    cut = any(_is_set(columns[name]) for name in roles.get("truncated", ()))
    if status == 206 or (cut and status != NOT_MODIFIED and first("type") != _REVISIT):
        response = as_partial(response)
    if response.is_data:
        return with_data(response, text or first("text") or html or first("body"))
    return with_page(response, html) if html else with_text(response, text or first("text"))


def title_in(columns: Mapping[str, Any]) -> str:
    """Return the title that a table gives a URL, with or without a response."""
    titles = (columns[name] for name in _roles(tuple(columns)).get("title", ()))
    return one_line(
        next((title for title in titles if title and type(title) is str), ""), TITLE_CHARS
    )


def _whole_number(written: str) -> str:
    """A spreadsheet may save 404 as 404.00 or 4.04E+02."""
    return f"{float(written):.10g}" if _DECIMAL.fullmatch(written) else written


def _old_type(columns: Mapping[str, Any]) -> str:
    """Screaming Frog used to call it "Content", which in other files is the page."""
    value = columns.get("Content") or columns.get("content")
    return value if isinstance(value, str) and _MEDIA_TYPE.fullmatch(value) else ""


def _is_target(location: str) -> bool:
    """A column that is only called "location" may hold towns."""
    return is_full_url(location) or is_path(location) or location.endswith("/")


def _is_set(value: Any) -> bool:
    return bool(value) and str(value).strip().lower() not in ("", "-", "0", "false", "no")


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


def as_partial(response: Response) -> Response:
    return response._replace(partial=True, digest="", outline="", data="")


def with_refresh(response: Response, instruction: str) -> Response:
    """Add the redirect of a `Refresh` header, if a browser would follow it at once."""
    if not instruction:
        return response
    from dedupsite.readers.fields.outline import refresh_target

    return _refreshed(response, refresh_target(instruction))


def _refreshed(response: Response, target: str) -> Response:
    is_shown = response.succeeded and response.status not in (204, 205)
    if response.redirect or not is_shown or not (target := address(target)):
        return response
    return response._replace(redirect=target, permanent=True)


def with_page(response: Response, html: str) -> Response:
    """Add what the markup tells. An error has an outline too, by which its like are known."""
    from dedupsite.readers.fields.outline import read_markup

    html = storable_text(html)
    if len(html) > MAX_DOCUMENT_BYTES // 4 and utf8_size(html) > MAX_DOCUMENT_BYTES:
        return as_partial(response)
    markup = read_markup(html)
    whole = response.succeeded and not response.partial
    return _refreshed(response, markup.refresh * whole)._replace(
        canonical=address(markup.canonical) or response.canonical,
        title=one_line(markup.title, TITLE_CHARS) or response.title,
        noindex=response.noindex or markup.noindex,
        language=markup.language,
        outline=markup.outline * (whole or response.is_error),
    )


def with_text(response: Response, text: str) -> Response:
    fits = 0 < utf8_size(text := storable_text(text)) <= MAX_DOCUMENT_BYTES
    if not (fits and response.succeeded) or response.partial:
        return response
    return response._replace(outline=outline_of_text(text))


def with_data(response: Response, body: str) -> Response:
    fits = len(body) <= MAX_DATA_CHARACTERS and response.succeeded and not response.partial
    if not (fits and (body := storable_text(body))):
        return response
    return response._replace(data=body, digest=response.digest or f"text:{fingerprint(body).hex()}")


def media_type(written: str) -> str:
    media = written.partition(";")[0].partition(",")[0].strip().lower()
    return one_line(media, 100) if "/" in media and media != _REVISIT else ""


def address(written: str) -> str:
    return storable_text(written.strip()) if len(written) <= MAX_URL_BYTES else ""


def canonical_in(link_header: str) -> str:
    found = _CANONICAL_LINK.search(link_header)
    return address(found[1]) if found else ""
