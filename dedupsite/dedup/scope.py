"""The options that narrow any list. Commands, exports, schedules, the API and the site ask here."""

import fnmatch
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any
from urllib.parse import unquote

from filters import InvalidURL, canonical_url
from filters.lazy import lazy_pattern
from filters.messages import Message, gettext_noop
from filters.responses import Response
from filters.urls.canonical import host_of

NOTHING_IN_SCOPE = gettext_noop("The scope matches nothing.")
MOST_VALUES, LONGEST_VALUE = 1000, 2000

_STATIC_PATH = lazy_pattern(
    r"(?i)\.(?:css|less|s[ac]ss|[mc]?js|map|wasm|a?png|jpe?g|jfif|gif|webp|avif|bmp|ico|cur|svgz?"
    r"|tiff?|heic|psd|eps|woff2?|[ot]tf|eot|mp[34g]|mpeg|m4[av]|og[agv]|opus|wav|flac|aac|wm[av]"
    r"|avi|mov|mkv|webm|flv|swf|pdf|rtf|docx?|xls[xm]?|pp[ts]x?|od[tsp]|epub|zip|rar|7z|t?gz|bz2"
    r"|xz|tar|dmg|iso|apk|msi)(?:;[^/]*)?\Z"
)
_STATIC_TYPE = lazy_pattern(
    r"(?:image|audio|video|font)/|text/css|.*(?:(?:java|ecma)script|font|wasm|pdf|rtf|msword|zip"
    r"|ms-excel|ms-powerpoint|officedocument|opendocument|compressed|shockwave|[-./](?:tar|rar)\Z)"
)
_CODE_OR_ARCHIVE_PATH = lazy_pattern(
    r"(?i)\.(?:[mc]?js|map|wasm|zip|rar|7z|t?gz|bz2|xz|tar|apk)(?:;[^/]*)?\Z"
)
_CODE_OR_ARCHIVE_TYPE = lazy_pattern(
    r"(?!.*epub).*(?:(?:java|ecma)script|wasm|zip|compressed|[-./](?:tar|rar)\Z)"
)
_NO_TYPE = ("", "application/octet-stream", "binary/octet-stream")
_TYPE = lazy_pattern(r"[\w.+*-]+(?:/[\w.+*-]+)?", re.ASCII)
_SHORT_TYPES = {"js": "javascript", "jpg": "jpeg", "txt": "plain", "htm": "html"}
_STATUS = lazy_pattern(r"([1-9][0-9x]{2})(?:-([1-9][0-9]{2}))?")
_BRACKETS = lazy_pattern(r"\[!?+\]?+([^\]]*)(\]?)")
_HOST = lazy_pattern(r"[a-z0-9_-]+(?:\.[a-z0-9_-]+)*|\[[0-9a-f:]+\]")


class InvalidScope(ValueError):
    """An option cannot be understood. The message says why."""


@dataclass(frozen=True)
class Scope:
    """A URL must pass every option that is given, by any one of its values."""

    domain: tuple[str, ...] = ()
    match: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    no_static: bool = False
    with_params: bool = False
    status: tuple[str, ...] = ()
    type: tuple[str, ...] = ()
    purpose: str = "pages"  # It is the list's, and no option.

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "Scope":
        """Read the options among `given`, as people type them. Raises InvalidScope."""

        def each(name: str, read: Callable[[str], str], lists: bool = True) -> tuple[str, ...]:
            values = given.get(name) or ()
            if lists:
                values = [v for text in values for v in text.replace(",", " ").split() or [""]]
            if len(values) > MOST_VALUES or any(len(text) > LONGEST_VALUE for text in values):
                raise InvalidScope(
                    Message(
                        "an option takes up to {most} values, of up to {longest} characters",
                        most=f"{MOST_VALUES:,}",
                        longest=f"{LONGEST_VALUE:,}",
                    )
                )
            return tuple(dict.fromkeys(map(read, values)))

        return cls(
            each("domain", domain_in),
            each("match", _glob_in, lists=False),
            each("exclude", _glob_in, lists=False),
            bool(given.get("no_static")),
            bool(given.get("with_params")),
            each("status", _status_in),
            each("type", _type_in),
        )

    def to_json(self) -> dict[str, Any]:
        values = ((field.name, getattr(self, field.name)) for field in SCOPE_OPTIONS)
        return {name: value is True or list(value) for name, value in values if value}

    def for_purpose(self, purpose: str) -> "Scope":
        return replace(self, purpose=purpose)

    def __bool__(self) -> bool:
        return bool(self.to_json())

    @property
    def needs_responses(self) -> bool:
        return bool(self.status or self.type or self.no_static)

    @property
    def needs_bodies(self) -> bool:
        """Whether a request's having a body can change its `reason`."""
        return self.with_params or self.no_static

    def reason(self, url: str, response: Response | None, has_body: bool = False) -> str:
        """Return why a valid absolute URL is out of scope, or "" if it is in.

        A document without a URL has an empty one. No rules apply, since the options speak of the
        URL that a person sees.
        """
        option = self._failed(url, url and canonical_url(url), response or Response(), has_body)
        return option and f"out of scope: --{option}"

    def _failed(self, url: str, canonical: str, response: Response, has_body: bool) -> str:
        if self.domain and not (url and is_within(host_of(canonical), self._domains)):
            return "domain"
        if self.match or self.exclude:
            forms = forms_of(url, canonical) if url else set()
            if self.match and not any(map(self._matches, forms)):
                return "match"
            if self.exclude and any(map(self._excludes, forms)):
                return "exclude"
        if (
            self.no_static
            and not has_body
            and _is_static(canonical, response)
            and not self._keeps(canonical, response)
        ):
            return "no-static"
        if self.with_params and not (has_body or "?" in canonical):
            return "with-params"
        if self.status and response.status not in self._statuses:
            return "status"
        if self.type and not (response.type and any(map(self._has_type, _names(response.type)))):
            return "type"
        return ""

    def _keeps(self, canonical: str, response: Response) -> bool:
        """A tester looks for secrets and further endpoints in scripts, source maps and archives."""
        path = canonical.partition("#")[0].partition("?")[0]
        is_wanted = _CODE_OR_ARCHIVE_PATH.search(path) or _CODE_OR_ARCHIVE_TYPE.match(response.type)
        return self.purpose == "endpoints" and bool(is_wanted)

    @cached_property
    def _domains(self) -> frozenset[str]:
        return frozenset(self.domain)

    @cached_property
    def _matches(self) -> Callable[[str], object]:
        return _any_of(self.match)

    @cached_property
    def _excludes(self) -> Callable[[str], object]:
        return _any_of(self.exclude)

    @cached_property
    def _has_type(self) -> Callable[[str], object]:
        return _any_of(_SHORT_TYPES.get(name, name) for name in self.type)

    @cached_property
    def _statuses(self) -> set[int]:
        return {status for text in self.status for status in _range_of(text)}


SCOPE_OPTIONS = [field for field in fields(Scope) if field.name != "purpose"]


def is_within(host: str, domains: frozenset[str]) -> bool:
    host = host.rstrip(".")
    while host and host not in domains:
        host = host.partition(".")[2]
    return bool(host)


def domain_in(text: str) -> str:
    """Return the name in lower case and in ASCII. It may be written as a site's home page."""
    name = re.sub(r"(?i)\A(?:https?://)?(?:\*?\.)?|/\Z", "", text)
    try:
        host = host_of(canonical_url(f"https://{name}/")).rstrip(".")
        if _HOST.fullmatch(host) and not re.search(r"[/\\?#@]|:[0-9]*\Z", name):
            return host
    except InvalidURL:
        pass
    raise InvalidScope(
        Message("{text} is not a domain such as example.com, with no port or path", text=repr(text))
    )


def _glob_in(text: str) -> str:
    if not text.strip() or not text.isprintable():
        raise InvalidScope(Message("{text} is not a glob, such as /blog/*", text=repr(text)))
    for inside, closed in _BRACKETS.findall(text):
        if not closed or any(a > b for a, b in re.findall("(.)-(.)", inside)):
            raise InvalidScope(
                Message(
                    "the glob {text} has a [ that is not closed, or a range that runs backwards; "
                    "[[] stands for a bracket itself",
                    text=repr(text),
                )
            )
    return text


def _status_in(text: str) -> str:
    if not _range_of(text.lower()):
        raise InvalidScope(
            Message("{text} is not a status, such as 200, 3xx or 400-499", text=repr(text))
        )
    return text.lower()


def _range_of(text: str) -> range:
    found = _STATUS.fullmatch(text)
    if not found or re.search("x.*[0-9]", text):
        return range(0)
    low, high = found[1].replace("x", "0"), found[2] or found[1].replace("x", "9")
    return range(int(low), int(high) + 1) if low < "600" else range(0)


def _type_in(text: str) -> str:
    if not _TYPE.fullmatch(text):
        raise InvalidScope(
            Message("{text} is not a content type, such as text/html or image/*", text=repr(text))
        )
    return text.lower()


def _any_of(globs: Iterable[str]) -> Callable[[str], object]:
    return re.compile("|".join(map(fnmatch.translate, globs))).match


def forms_of(url: str, canonical: str) -> set[str]:
    """A glob can be for the whole URL, or leave out its scheme, its host or its query."""
    forms = set[str]()
    for whole in {url, canonical, unquote(url)}:
        rest = whole.partition("://")[2]
        path = rest[rest.find("/") :] if "/" in rest else "/"
        forms.update((whole, rest, path), (own.partition("?")[0] for own in (whole, rest, path)))
    return forms


def _names(media_type: str) -> list[str]:
    """`image/svg+xml` also goes by `image`, `svg` and `xml`."""
    return [media_type, *(part.removeprefix("x-") for part in re.split("[/+]", media_type))]


def _is_static(canonical: str, response: Response) -> bool:
    # The type of an error or a redirect is that of its own little page.
    if response.type not in _NO_TYPE and response.succeeded:
        return bool(_STATIC_TYPE.match(response.type))
    path = canonical.partition("#")[0].partition("?")[0]
    return bool(_STATIC_PATH.search(path))
