"""Clusters a list of URLs in memory."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from filters import InvalidURL, canonical_url
from filters.rules import Rules
from filters.urls.spelling import mask_credentials
from similarity.urls.kinds import KINDS
from similarity.urls.params import gather, shapes_near_queries
from similarity.urls.shapes import (
    Names,
    Shape,
    ShapeOptions,
    Shaper,
    own_shape,
    pattern_of,
)
from similarity.urls.templates import shapes_of


@dataclass(frozen=True)
class Cluster:
    """Two or more similar URLs as they were given. `members` includes the representative."""

    kind: str
    pattern: str
    representative: str
    members: list[str]

    def __post_init__(self) -> None:
        object.__setattr__(self, "pattern", mask_credentials(self.pattern))

    def as_json(self) -> str:
        return json.dumps(vars(self), ensure_ascii=False)


class Found(NamedTuple):
    """A cluster as positions in a list."""

    pattern: str
    representative: int
    members: list[int]


def cluster_urls(
    urls: Iterable[str],
    by: str = "params",
    *,
    significant: Iterable[str] = (),
    slugs: int | None = None,
    languages: bool = False,
) -> list[Cluster]:
    """Return the clusters of one kind, the largest first, with their members in input order.

    `by` is "params", "template", "variant" or "simhash". For the first three, the values of the
    `significant` parameters count as part of the path. With `slugs`, a template's position that
    has more values than that becomes `{slug}`, and with `languages`, /fr/ and /de/ are one. Of
    duplicates only the first counts. Raises InvalidURL.
    """
    if by not in KINDS:
        raise ValueError(f"by must be one of {', '.join(KINDS)}, not {by!r}")
    if isinstance(urls, str) or isinstance(significant, str):
        raise TypeError("urls and significant must be lists of strings, not one string")
    if slugs is not None and slugs < 1:
        raise ValueError(f"slugs must be at least 1, not {slugs}")
    firsts: dict[str, str] = {}
    for url in urls:
        try:
            firsts.setdefault(canonical_url(url), url)
        except InvalidURL as error:
            raise InvalidURL(f"{url[:200]!r}: {error}") from None
    given, options = list(firsts.values()), ShapeOptions(list(significant), slugs, languages)
    return [
        Cluster(by, pattern, given[representative], [given[member] for member in members])
        for pattern, representative, members in find_clusters(list(firsts), by, options)
    ]


def find_clusters(
    canonicals: Sequence[str],
    kind: str,
    options: ShapeOptions,
    rules: Rules | None = None,
) -> list[Found]:
    """Cluster distinct URLs that are canonical under the rules. An empty one joins no cluster."""
    shaper = Shaper(options, rules or Rules())
    if kind == "simhash":
        found = _by_tokens(canonicals, shaper)
    elif kind == "template":
        found = _by_shape(enumerate(shapes_of(shaper, canonicals)))
    elif kind == "params":
        found = _by_shape(shapes_near_queries(shaper, canonicals))
    else:
        shape = KINDS[kind].shape
        found = _by_shape(enumerate(url and shape(shaper, url) for url in canonicals))
    return largest_first(found)


def largest_first(found: Iterable[Found]) -> list[Found]:
    return sorted(found, key=lambda cluster: (-len(cluster.members), cluster.representative))


def _by_tokens(canonicals: Sequence[str], shaper: Shaper) -> Iterator[Found]:
    from similarity.urls.near import groups_of, near_urls

    for leader, members in groups_of(near_urls(canonicals)).items():
        yield Found(pattern_of(*own_shape(shaper, canonicals[leader])), leader, members)


def _by_shape(shapes: Iterable[tuple[int, Shape | Literal[""]]]) -> Iterator[Found]:
    # Most addresses occur once, so a group is only made on meeting one again.
    firsts: dict[str, int] = {}
    named: dict[int, Names] = {}
    groups: dict[str, dict[Names, list[int]]] = {}
    for position, shape in shapes:
        if not shape:
            continue
        address, names = shape
        if (first := firsts.setdefault(address, position)) != position:
            if address not in groups:
                groups[address] = {named.pop(first, ()): [first]}
            groups[address].setdefault(names, []).append(position)
        elif names:
            named[position] = names
    return (cluster for group in groups.items() for cluster in _clusters_in(*group))


def _clusters_in(address: str, group: dict[Names, list[int]]) -> Iterator[Found]:
    for whole, name_sets in gather(group).items():
        members = sorted(position for names in name_sets for position in group[names])
        if len(members) > 1:
            yield Found(pattern_of(address, whole), group[whole][0], members)


def cluster_json(cluster: Cluster, verdicts: Iterable[tuple[str, str, str]] | None) -> str:
    """With `verdicts`, add each other member's URL, verdict and evidence."""
    if verdicts is None:
        return cluster.as_json()
    listed = [{"url": url, "verdict": v, "evidence": why or None} for url, v, why in verdicts]
    return json.dumps(vars(cluster) | {"verdicts": listed}, ensure_ascii=False)
