"""The params kind: URLs with one path, gathered by which parameter names contain which."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import compress, count, groupby

from similarity.urls.shapes import Names, Shape, Shaper, names_in

# Up to this many candidates are checked one by one; more are intersected as bit masks.
_FEW = 24


def shape(shaper: Shaper, canonical: str) -> Shape:
    if "?" not in canonical and "@" not in canonical:
        return canonical, ()
    if not ("@" in canonical or "#" in canonical or shaper.significant):
        address, _, query = canonical.partition("?")
        return address, names_in(query)
    origin, path, fixed, names = shaper.parts(canonical)
    return origin + path + fixed, names


def shapes_near_queries(shaper: Shaper, canonicals: Sequence[str]) -> list[tuple[int, Shape]]:
    """Return positions and shapes in order, but not of the URLs that can meet no other."""
    shapes = {n: shape(shaper, url) for n, url in enumerate(canonicals) if "?" in url or "@" in url}
    addresses = {address for address, _ in shapes.values()}
    bare = {
        n: (canonicals[n], ()) for n in compress(count(), map(addresses.__contains__, canonicals))
    }
    return sorted((bare | shapes).items())


def gather(name_sets: Collection[Names]) -> dict[Names, list[Names]]:
    """Map each maximal set to the sets that join it, itself first, whatever the input's order.

    A set joins the smallest maximal set that contains it; of equals, that whose names come first.
    """
    if len(name_sets) == 1:
        return {names: [names] for names in name_sets}
    gathered: dict[Names, list[Names]] = {}
    index = _Index()
    # In this order, the best home for a set is always the one that was indexed last.
    ranked = sorted(name_sets, key=lambda names: (len(names), names), reverse=True)
    for _, level in groupby(ranked, key=len):
        maximal = []
        for names in level:
            home = index.last_containing(names)
            gathered.setdefault(names if home is None else home, []).append(names)
            if home is None:
                maximal.append(names)
        # Only now: sets of one size cannot contain each other, so they are never compared.
        index.extend(maximal)
    return gathered


class _Index:
    """Finds supersets by looking only at the sets that share a name."""

    def __init__(self) -> None:
        self._sets: list[Names] = []
        self._holders: defaultdict[str, list[int]] = defaultdict(list)
        self._masks: dict[str, int] = {}

    def extend(self, name_sets: list[Names]) -> None:
        for names in name_sets:
            for name in names:
                self._holders[name].append(len(self._sets))
                self._masks.pop(name, None)
            self._sets.append(names)

    def last_containing(self, names: Names) -> Names | None:
        if not names or not self._sets:
            return self._sets[-1] if self._sets else None
        rarest = min((self._holders.get(name, []) for name in names), key=len)
        if len(rarest) <= _FEW:
            within = set(names).issubset
            return next((self._sets[i] for i in reversed(rarest) if within(self._sets[i])), None)
        common = -1
        for name in names:
            common &= self._masks.get(name) or self._mask(name)
            if not common:
                return None
        return self._sets[common.bit_length() - 1]

    def _mask(self, name: str) -> int:
        bits = bytearray(self._holders[name][-1] // 8 + 1)
        for number in self._holders[name]:
            bits[number >> 3] |= 1 << (number & 7)
        self._masks[name] = int.from_bytes(bits, "little")
        return self._masks[name]
