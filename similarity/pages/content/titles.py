"""Tells a page's own title from the site's name around it."""

import re
from collections import Counter
from collections.abc import Iterable

# A part that fewer titles have may be a series' name, which tells its pages from others.
MIN_SHARE_OF_SITE_NAME = 0.3

_SEPARATOR = re.compile(r"\s(?:[-/•·:]|::)(?:\s|\Z)|[|｜»›«–—\[\]]|(?<![ -~])[-_]|[-_](?![ -~])")


def title_parts(title: str) -> list[str]:
    return [*filter(None, map(str.strip, _SEPARATOR.split(title)))]


def site_names(titles: Iterable[str]) -> set[str]:
    """Return the parts that many of one site's different titles have."""
    distinct = {*filter(None, titles)}
    counts = Counter(part for title in distinct for part in {*title_parts(title)})
    least = max(2, MIN_SHARE_OF_SITE_NAME * len(distinct))
    return {part for part, count in counts.items() if count >= least}


def own_title(title: str, names: set[str]) -> str:
    """Return it as written, without the site's names at its ends. It may then be empty."""
    own = [part for part in title_parts(title) if part not in names]
    if not own or len(own) == len(title_parts(title)):
        return title if own else ""
    start, end = title.index(own[0]), title.rindex(own[-1]) + len(own[-1])
    rest = title[start:end]
    return rest + "]" * (rest.count("[") > rest.count("]"))
