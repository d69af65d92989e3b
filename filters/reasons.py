"""Why two spellings are the same URL."""

import re
from collections.abc import Iterator

from filters.canonical import Parts, parse
from filters.phrases import gettext_noop
from filters.spelling import Written, split_as_written, without_white_space

IDENTICAL = gettext_noop("identical")
_ESCAPES = gettext_noop("percent-encoding")
_SLASHES = gettext_noop("slashes")
_DOT_SEGMENT = re.compile(r"/(?:\.|%2e){1,2}(?=/|\Z)", re.IGNORECASE)


def why_duplicate(url: str, first: str) -> list[str]:
    """Name each way in which two URLs with one canonical form differ as written."""
    if url == first:
        return [IDENTICAL]
    a, b = split_as_written(url), split_as_written(first)
    reasons = [*_before_path(a, b), *_in_path(a.path, b.path)]
    if a.query != b.query:
        reasons += _in_query(a.query, b.query, parse(url), parse(first))
    if a.fragment != b.fragment:
        reasons.append(_ESCAPES if parse(url).route else gettext_noop("fragment"))
    if not reasons or (url == without_white_space(url)) != (first == without_white_space(first)):
        reasons.append(gettext_noop("white space"))
    return list(dict.fromkeys(reasons))


def _before_path(a: Written, b: Written) -> Iterator[str]:
    if a.scheme != b.scheme:
        yield gettext_noop("scheme case")
    if a.slashes != b.slashes:
        yield _SLASHES
    if a.user != b.user:
        yield gettext_noop("user name spelling")
    if a.host != b.host:
        same_letters = a.host.lower() == b.host.lower()
        yield gettext_noop("host case") if same_letters else gettext_noop("host spelling")
    if a.port != b.port:
        both_given = a.port[1:] and b.port[1:]
        yield gettext_noop("port spelling") if both_given else gettext_noop("default port")


def _in_path(a: str, b: str) -> Iterator[str]:
    if a == b:
        return
    if not a or not b:
        yield gettext_noop("empty path")
    if a.count("\\") != b.count("\\"):
        yield _SLASHES
    a, b = a.replace("\\", "/") or "/", b.replace("\\", "/") or "/"
    if a != b:
        dotted = _DOT_SEGMENT.search(a) or _DOT_SEGMENT.search(b)
        yield gettext_noop("dot segments") if dotted else _ESCAPES


def _in_query(a: str, b: str, a_parts: Parts, b_parts: Parts) -> Iterator[str]:
    a_pairs, b_pairs = (query[1:].split("&") if query else [] for query in (a, b))
    reordered = a_parts.pairs != b_parts.pairs
    respelled = sorted(filter(None, a_pairs)) != sorted(filter(None, b_pairs))
    if reordered:
        yield gettext_noop("parameter order")
    if respelled:
        yield _ESCAPES
    if a_pairs.count("") != b_pairs.count("") or not (reordered or respelled):
        yield gettext_noop("empty parameter")
