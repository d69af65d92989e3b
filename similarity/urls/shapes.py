"""What the URLs of a cluster share: an address, and parameter names that contain each other."""

from collections.abc import Container, Iterable
from urllib.parse import quote

from filters.messages import Message, gettext_noop
from filters.rules import Rules, loosened
from filters.rules.scopes import Parameter
from filters.urls.escapes import canonical_pairs, name_of
from similarity.urls.templates import with_ids, with_slugs

KINDS = (
    gettext_noop("params"),
    gettext_noop("template"),
    gettext_noop("variant"),
    gettext_noop("simhash"),
)

Names = tuple[str, ...]  # Sorted, with no name twice.
Shape = tuple[str, Names]

_VARIANT_STEPS = Rules.of("aggressive").steps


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


def pattern_of(address: str, names: Names) -> str:
    """Write a shape as `https://example.com/item/{id}?color&size`."""
    if not names:
        return address
    return address + ("&" if "?" in address else "?") + "&".join(names)


class Shaper:
    """Gives shapes to URLs that are canonical under the rules.

    `significant` names the parameters whose values count. `crowded` holds the contexts of slugs.
    """

    def __init__(self, significant: Iterable[str], rules: Rules, crowded: Container[bytes]) -> None:
        names = checked_names(significant)
        self.crowded = crowded
        self._everywhere = frozenset(
            pair
            for name in names
            if not _is_pattern(name)
            for pair in canonical_pairs(quote(name, safe="%+;"))
        )
        # What a rule would ignore is what counts, so that both read a scope in the same way.
        self._patterns = [rules.ignoring(Parameter.parse(n)) for n in names if _is_pattern(n)]

    def shape(self, canonical: str, kind: str) -> Shape:
        if kind == "simhash":  # Such a cluster has no shape but its representative's.
            return "{}{}?{}".format(*split_url(canonical)).removesuffix("?"), ()
        if kind == "params" and "?" not in canonical and "@" not in canonical:
            return canonical, ()
        origin, path, query = split_url(canonical)
        fixed, names = self._split_query(canonical, query) if query else ("", ())
        if kind == "variant":
            return self._variant(canonical, fixed), ()
        return origin + (
            self._template(origin, path) if kind == "template" else path
        ) + fixed, names

    def addresses(self, canonical: str) -> tuple[str, str, str, Names]:
        """Return the address for each of the three kinds, and the names for the first two."""
        origin, path, query = split_url(canonical)
        fixed, names = self._split_query(canonical, query) if query else ("", ())
        template = origin + self._template(origin, path) + fixed
        return origin + path + fixed, template, self._variant(canonical, fixed), names

    def _template(self, origin: str, path: str) -> str:
        template = with_ids(path)
        return with_slugs(origin, template, self.crowded) if self.crowded else template

    def _variant(self, canonical: str, fixed: str) -> str:
        address = loosened(canonical, _VARIANT_STEPS)
        # A significant parameter counts even if it is also a tracker.
        if fixed and not {*fixed[1:].split("&")} <= {*split_url(address)[2].split("&")}:
            return f"{address} {fixed}"
        return address

    def _split_query(self, canonical: str, query: str) -> tuple[str, Names]:
        pairs = query.split("&")
        names, significant = tuple(dict.fromkeys(map(name_of, pairs))), self._everywhere
        if self._patterns:
            left = split_url(loosened(canonical, self._patterns))[2]
            significant |= {*names} - {name_of(pair) for pair in left.split("&") if pair}
        if significant.isdisjoint(names):
            return "", names
        fixed = "&".join(pair for pair in pairs if name_of(pair) in significant)
        return f"?{fixed}", tuple(name for name in names if name not in significant)
