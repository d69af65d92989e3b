"""Completes URLs that were written without a scheme, or relative to a page."""

import re

from ada_url import join_url

from filters.lazy import lazy_pattern
from filters.messages import gettext_noop
from filters.urls.canonical import InvalidURL

# Fingerprints are derived again from stored texts, so all of this is part of RULES_VERSION.
_SCHEME = lazy_pattern(r"[\x00-\x20]*[A-Za-z][A-Za-z0-9+.\t-]*:")
_AUTHORITY = lazy_pattern(
    r"(?:\[[0-9A-Fa-f:.]+\]|[0-9]{1,3}(?:\.[0-9]{1,3}){3}|localhost"
    r"|(?:[\w-]+\.)+(?P<ending>[^\W\d_]{2,}|xn--[\w-]+)\.?|(?P<single>[A-Za-z][\w-]*)(?=:))"
    r"(?::(?P<port>[0-9]{1,5}))?(?=[/?#]|\Z)",
    re.IGNORECASE,
)
_SCHEMES_BEFORE_DIGITS = {"tel", "sms", "fax", "callto", "javascript", "urn", "http", "https"}
_FILE_ENDINGS = {
    *("htm", "html", "shtml", "xhtml", "php", "asp", "aspx", "ashx", "jsp", "cfm", "cgi", "action"),
    *("css", "js", "json", "xml", "rss", "txt", "csv", "pdf", "doc", "docx", "xls", "xlsx", "ppt"),
    *("pptx", "png", "jpg", "jpeg", "gif", "svg", "webp", "ico", "woff", "ttf", "gz", "tar", "exe"),
}
# These end both file names and host names. A base tips the balance towards files.
_EITHER_ENDINGS = {"do", "md", "mov", "pl", "py", "sh", "zip"}


def has_scheme(text: str) -> bool:
    """`example.com:80/b` has none: it starts with a host."""
    return bool(_SCHEME.match(text)) and not _host_at_start(text, with_base=False)


def starts_with_host(text: str, with_base: bool = False) -> bool:
    """Say whether the text is a URL that lacks only its scheme, as `example.com/a` is."""
    return (text.startswith("//") and not with_base) or bool(_host_at_start(text, with_base))


def absolute_url(text: str, base: str | None = None) -> str:
    """Return the URL that a record's text stands for. Raises InvalidURL if that needs a base.

    A missing scheme is https, or http on port 80. The result may still be invalid.
    """
    if text.startswith(("https://", "http://")) or has_scheme(text):
        return text
    if starts_with_host(text, bool(base)):
        text = text.removeprefix("//")
        authority = _AUTHORITY.match(text)
        return f"{'http' if authority and authority['port'] == '80' else 'https'}://{text}"
    if not base:
        raise InvalidURL(gettext_noop("not a URL, or a relative one with no base (--base)"))
    try:
        return str(join_url(base, text))
    except ValueError:
        raise InvalidURL(gettext_noop("the host is not valid")) from None


def _host_at_start(text: str, with_base: bool) -> bool:
    authority = _AUTHORITY.match(text)
    if authority is None or (authority["single"] or "").lower() in _SCHEMES_BEFORE_DIGITS:
        return False
    if authority["single"]:
        return bool(authority["port"])
    ending = (authority["ending"] or "").lower()
    doubtful = with_base and ending in _EITHER_ENDINGS and not text.startswith("www.")
    return bool(authority["port"]) or not (ending in _FILE_ENDINGS or doubtful)
