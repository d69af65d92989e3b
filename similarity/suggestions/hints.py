"""Guesses, from URLs alone, which parameters are trackers, session ids or timestamps."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from filters.messages import gettext_noop
from filters.rules.scopes import Scope
from filters.rules.switches import is_session, is_tracker
from filters.tokens import is_token
from similarity.suggestions.findings import Address, Difference, Evidence, Finding
from similarity.suggestions.verdicts import is_usually_meaningful

_LEAST_URLS, _EXAMPLES = 3, 3
_is_time = re.compile(r"[12]\d{9}(?:\d{3})?").fullmatch  # From 2001 on, in seconds or thousandths.
_names_session = re.compile(r"s|.*sid|.*sess.*", re.IGNORECASE).fullmatch
_names_time = re.compile(r"_+|_*(?:t|ts|v|cb|r|rnd|rand)|.*(?:time|stamp|cache).*", re.I).fullmatch

Use = tuple[Address, str]  # A URL, and the parameter's pair in it.


def hints(host: str, uses: dict[str, list[Use]]) -> Iterator[Finding]:
    """`uses` is by the parameter's name."""
    for name, found in uses.items():
        if hint := _hint(name, found):
            examples = [(address.label,) for address, _ in found[:_EXAMPLES]]
            yield Finding(Difference(Scope(host), name), Evidence(examples=[*examples], hint=hint))


def _hint(name: str, uses: Sequence[Use]) -> str:
    if is_tracker(name):
        return gettext_noop("a known tracker")
    if all(is_session(pair) for _, pair in uses):
        return gettext_noop("a known session id")
    values = [pair.partition("=")[2] for _, pair in uses]
    if len(uses) < _LEAST_URLS or len({*values}) < 2:
        return ""
    paths = [address.canonical.partition("?")[0] for address, _ in uses]
    # An item's id belongs to one path. A visitor's goes along from page to page.
    travels = max(Counter(value for value, _ in {*zip(values, paths, strict=True)}).values()) >= 3
    if all(map(is_token, values)) and (
        _names_session(name) or (travels and not is_usually_meaningful(name))
    ):
        return gettext_noop("its values look like session ids")
    if all(map(_is_time, values)) and _names_time(name):
        return gettext_noop("its values look like timestamps")
    return ""
