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
