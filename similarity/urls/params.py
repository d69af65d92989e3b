"""The params kind: URLs with one path."""

from similarity.urls.shapes import Shape, Shaper


def shape(shaper: Shaper, canonical: str) -> Shape:
    if "?" not in canonical and "@" not in canonical:
        return canonical, ()
    origin, path, fixed, names = shaper.parts(canonical)
    return origin + path + fixed, names
