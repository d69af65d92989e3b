"""Why two spellings are the same URL."""

import re
from collections.abc import Iterator

from filters.lazy import lazy_pattern
from filters.messages import Message, gettext_noop
from filters.rules import Rule, Rules, loosened
from filters.rules.switches import host_in
from filters.urls.canonical import Parts, parse
from filters.urls.spelling import Written, split_as_written, without_white_space

IDENTICAL = gettext_noop("identical")
_ESCAPES = gettext_noop("percent-encoding")
_SLASHES = gettext_noop("slashes")
_DOT_SEGMENT = lazy_pattern(r"/(?:\.|%2e){1,2}(?=/|\Z)", re.IGNORECASE)


def why_duplicate(url: str, first: str, rules: Rules | None = None) -> list[str]:
    """Name each way in which two duplicates differ as written, then the rules that join them."""
    if url == first:
        return [IDENTICAL]
    a, b = split_as_written(url), split_as_written(first)
    a_parts, b_parts = parse(url), parse(first)
    reasons = list(_before_path(a, b, a_parts, b_parts))
    # A part that only a rule makes equal is explained by that rule, not by its spelling.
    if a_parts.path == b_parts.path:
        reasons += _in_path(a.path, b.path)
    if a.query != b.query and sorted(a_parts.pairs) == sorted(b_parts.pairs):
        reasons += _in_query(a.query, b.query, a_parts, b_parts)
    if a.fragment != b.fragment and a_parts.route == b_parts.route:
        reasons.append(_ESCAPES if a_parts.route else gettext_noop("fragment"))
    steps = rules.steps_for(a_parts.joined()) if rules else []
    reasons += _joining_rules(a_parts.joined(), b_parts.joined(), steps)
    if not reasons or (url == without_white_space(url)) != (first == without_white_space(first)):
        reasons.append(gettext_noop("white space"))
    return list(dict.fromkeys(reasons))


def by_rule(label: str) -> Message:
    return Message("rule: {what}", what=label)


def _joining_rules(a: str, b: str, steps: list[Rule]) -> list[str]:
    """Find a set of the rules that makes the two equal, and has none to spare."""
    if a == b:
        return []
    if loosened(a, steps) != loosened(b, steps):
        return [gettext_noop("a rule that no longer applies")]
    for rule in reversed(steps):
        fewer = [other for other in steps if other is not rule]
        if loosened(a, fewer) == loosened(b, fewer):
            steps = fewer
    return [by_rule(rule.label) for rule in steps]


def _before_path(a: Written, b: Written, a_parts: Parts, b_parts: Parts) -> Iterator[str]:
    if a.scheme != b.scheme and a_parts.scheme == b_parts.scheme:
        yield gettext_noop("scheme case")
    if a.slashes != b.slashes:
        yield _SLASHES
    if a.user != b.user:
        yield gettext_noop("user name spelling")
    if a.host != b.host and host_in(a_parts) == host_in(b_parts):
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
