"""What the URLs of a cluster share: an address, and parameter names that contain each other."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple
from urllib.parse import quote

from filters.messages import Message
from filters.rules import Rules, loosened
from filters.rules.scopes import Parameter
from filters.urls.escapes import canonical_pairs, name_of

Names = tuple[str, ...]  # Sorted, with no name twice.
Shape = tuple[str, Names]


def checked_names(names: Iterable[str]) -> list[str]:
    """Return parameter names sorted and without repeats, or raise ValueError.

    As in a rule, a name may have a `*`, and a scope after `@`.
    """
    unique = sorted(set(names))
    for name in unique:
        if _is_pattern(name):
            Parameter.parse(name)
        elif not name or not name.isprintable() or set(name) & set("&=?#"):
            raise ValueError(Message("{name} is not one parameter's name", name=repr(name)))
    return unique


def _is_pattern(name: str) -> bool:
    return "@" in name or "*" in name


def split_url(canonical: str) -> tuple[str, str, str]:
    """Return the origin without its user, the path with its route, and the query."""
    if "#" in canonical or "@" in canonical:
        rest, mark, route = canonical.partition("#")
        scheme, _, authority, rest = rest.split("/", 3)
        path, _, query = rest.partition("?")
        return f"{scheme}//{authority.rpartition('@')[2]}", f"/{path}{mark}{route}", query
    address, _, query = canonical.partition("?")
    slash = address.index("/", address.index("/") + 2)
    return address[:slash], address[slash:], query


def names_in(query: str) -> Names:
    """The query is canonical, so its names are in order."""
    if "&" not in query:
        return (query.partition("=")[0],)
    return tuple({pair.partition("=")[0]: None for pair in query.split("&")})


def pattern_of(address: str, names: Names) -> str:
    """Write a shape as `https://example.com/item/{id}?color&size`."""
    if not names:
        return address
    return address + ("&" if "?" in address else "?") + "&".join(names)


class ShapeOptions(NamedTuple):
    significant: Sequence[str] = ()  # The parameters whose values count.
    slugs: int | None = None  # In a template, a position with more values than this is a slug.
    languages: bool = False  # In a template, /fr/ and /de/ are one.


class Shaper:
    """Takes apart, for their shapes, URLs that are canonical under the rules.

    `crowded` holds the contexts in which a template's open parts are data.
    """

    def __init__(self, options: ShapeOptions, rules: Rules, crowded: Collection[str] = ()) -> None:
        self.significant = names = checked_names(options.significant)
        self.slugs, self.languages, self.crowded = options.slugs, options.languages, crowded
        self._everywhere = frozenset(
            pair
            for name in names
            if not _is_pattern(name)
            for pair in canonical_pairs(quote(name, safe="%+;"))
        )
        # What a rule would ignore is what counts, so that both read a scope in the same way.
        self._patterns = [rules.ignoring(Parameter.parse(n)) for n in names if _is_pattern(n)]

    def parts(self, canonical: str) -> tuple[str, str, str, Names]:
        """Return the origin, the path, the significant pairs after a `?`, and the other names."""
        origin, path, query = split_url(canonical)
        if not query:
            return origin, path, "", ()
        names = names_in(query)
        significant = self.significant_in(canonical, query)
        if significant.isdisjoint(names):
            return origin, path, "", names
        fixed = "&".join(pair for pair in query.split("&") if name_of(pair) in significant)
        return origin, path, f"?{fixed}", tuple(name for name in names if name not in significant)

    def significant_in(self, canonical: str, query: str) -> frozenset[str]:
        if not self._patterns:
            return self._everywhere
        left = split_url(loosened(canonical, self._patterns))[2]
        names = {*map(name_of, query.split("&"))}
        return self._everywhere | names - {name_of(pair) for pair in left.split("&") if pair}


def own_shape(_: Shaper, canonical: str) -> Shape:
    """For a cluster that has no shape but its representative's."""
    return "{}{}?{}".format(*split_url(canonical)).removesuffix("?"), ()
