"""Shows how the members of a cluster differ."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby, islice
from typing import NamedTuple
from urllib.parse import unquote

from filters.urls.spelling import mask_credentials
from similarity.urls.shapes import split_url

_TOKEN = re.compile(r"(?<=[?&])[^&#]+|www\.|[^/?&#.:;]+|.")
_SHOWN_CHARACTERS = 400
_EXAMPLES = 4


class Parameter(NamedTuple):
    name: str
    urls: int
    values: int
    examples: list[str]


def highlighted(text: str, others: Sequence[str]) -> list[tuple[str, bool]]:
    """Cut a URL into pieces to show, each with whether any of the others lacks it."""
    tokens = _tokens(text)
    theirs = [Counter(_tokens(other)) for other in others]
    met = Counter[str]()
    pieces: list[tuple[str, bool]] = []
    for token in tokens:
        met[token] += 1
        differs = any(counts[token] < met[token] for counts in theirs)
        name, equals, value = token.partition("=")
        # Where all have the parameter, only its value differs.
        if differs and equals and all(any(t.startswith(name + "=") for t in c) for c in theirs):
            pieces += [(name + equals, False), (value, True)]
        else:
            pieces.append((token, differs))
    return [("".join(p for p, _ in run), mark) for mark, run in groupby(pieces, key=lambda p: p[1])]


def _tokens(text: str) -> list[str]:
    shown = mask_credentials(text)
    return _TOKEN.findall(shown[:_SHOWN_CHARACTERS] + "…" * (len(shown) > _SHOWN_CHARACTERS))


def parameters_of(canonicals: Iterable[str]) -> list[Parameter]:
    """Describe each parameter, that with the most different values first."""
    values: defaultdict[str, dict[str, None]] = defaultdict(dict)
    urls = Counter[str]()
    for _, _, query in map(split_url, canonicals):
        pairs = [pair.partition("=") for pair in query.split("&") if pair]
        urls.update({name for name, _, _ in pairs})
        for name, _, value in pairs:
            values[name][value] = None
    found = [
        Parameter(
            _readable(name), urls[name], len(seen), [*map(_readable, islice(seen, _EXAMPLES))]
        )
        for name, seen in values.items()
    ]
    return sorted(found, key=lambda parameter: (-parameter.values, parameter.name))


def _readable(text: str) -> str:
    try:
        decoded = unquote(text, errors="strict")
    except UnicodeDecodeError:
        return text
    return decoded if decoded.isprintable() else text
