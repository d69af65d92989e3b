"""Replaces the ids and the slugs in a path."""

import re
from collections.abc import Container, Iterator

from filters.fingerprints import fingerprint

ID, SLUG = "{id}", "{slug}"  # A canonical path has its own braces escaped.

# Each position costs a digest of the whole path, and a trap can make thousands.
_DEEPEST = 34
_HEX = "[0-9a-fA-F]"
_WHOLE_SEGMENT = (
    rf"(?:(?<=/)|(?<=#!))(?:[0-9]+|{_HEX}{{8}}(?:-{_HEX}{{4}}){{3}}-{_HEX}{{12}}"
    rf"|[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}|(?=[a-fA-F]*[0-9]){_HEX}{{16,}})"
    r"(?=(?:\.[A-Za-z][A-Za-z0-9]{0,4}|\.[0-9][A-Za-z][A-Za-z0-9]?)?(?:[/#?]|\Z))"
)
_DIGITS_OUTSIDE_ESCAPES = "(?<!%)(?<!%.)[0-9]{3,}"
# The first look-ahead only saves time, by ruling most positions out at once.
_replace_ids = re.compile(f"(?={_HEX})(?:{_WHOLE_SEGMENT}|{_DIGITS_OUTSIDE_ESCAPES})").sub
_has_digit = re.compile("[0-9]").search


def with_ids(path: str) -> str:
    """Return a canonical path, its route included, with `{id}` for each id."""
    return _replace_ids(ID, path) if _has_digit(path) else path


def slug_candidates(origin: str, template: str) -> Iterator[tuple[int, bytes, str]]:
    """Yield each position that could be a slug, a digest of all else in the path, and its value."""
    segments = template.split("/")
    for position, value in enumerate(segments[2:_DEEPEST], 2):
        if value not in ("", ID) and "#" not in value:
            others = [origin, *segments[1:position], SLUG, *segments[position + 1 :]]
            yield position, fingerprint("/".join(others)), value


def with_slugs(origin: str, template: str, crowded: Container[bytes]) -> str:
    """Put `{slug}` at each position whose context is crowded.

    All positions are judged on the template as it came, so no order of work can matter.
    """
    segments = template.split("/")
    for position, context, _ in slug_candidates(origin, template):
        if context in crowded:
            segments[position] = SLUG
    return "/".join(segments)
