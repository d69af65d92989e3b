"""The template kind: URLs with one path, once its ids and slugs are replaced."""

import re
from collections.abc import Container, Iterator

from filters.urls.fingerprints import fingerprint
from similarity.urls.shapes import Shape, Shaper

ID, SLUG = "{id}", "{slug}"  # A canonical path has its own braces escaped.

# Each position costs a digest of the whole path, and a trap can make thousands.
_DEEPEST = 34
_HEX = "[0-9a-fA-F]"
_WHOLE_SEGMENT = (
    rf"(?:[0-9]+|{_HEX}{{8}}(?:-{_HEX}{{4}}){{3}}-{_HEX}{{12}}"
    rf"|[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}|(?=[a-fA-F]*[0-9]){_HEX}{{16,}})"
    r"(?=(?:\.[A-Za-z][A-Za-z0-9]{0,4}|\.[0-9][A-Za-z][A-Za-z0-9]?)?(?:[/#?]|\Z))"
)
# Separate patterns that each start with what they need are searched far faster than their union.
_replace_segments = re.compile(f"/(?={_HEX}){_WHOLE_SEGMENT}").sub
_replace_route_start = re.compile(f"#!{_WHOLE_SEGMENT}").sub
_replace_digits = re.compile("[0-9](?<!%.)(?<!%..)[0-9]{2,}").sub


def shape(shaper: Shaper, canonical: str) -> Shape:
    origin, path, fixed, names = shaper.parts(canonical)
    return origin + template_of(shaper, origin, path) + fixed, names


def template_of(shaper: Shaper, origin: str, path: str) -> str:
    template = with_ids(path)
    return with_slugs(origin, template, shaper.crowded) if shaper.crowded else template


def with_ids(path: str) -> str:
    """Return a canonical path, its route included, with `{id}` for each id."""
    if "#" in path:
        path = _replace_route_start("#!{id}", path)
    return _replace_digits(ID, _replace_segments("/{id}", path))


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
