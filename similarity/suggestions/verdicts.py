"""Decides from a difference's groups where, if anywhere, it can be ignored."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from filters.rules.scopes import Scope
from filters.rules.switches import is_known_noise
from similarity.suggestions.findings import Difference, Evidence, Finding
from similarity.suggestions.groups import MOST_CHANGED, Group, Pair

LEAST_PAGES = 5
_PAGES_A_COUNTER_EXAMPLE = 25
_DEEPEST = 3
_EXAMPLES = 5
# Where `page=1` or `lang=en` is the default, it changes nothing, and still must not go.
is_usually_meaningful = re.compile(
    r"p|pg|pn|page|paged|page_?(?:no|num|number|index|size)|start|offset|limit|from|to|id|.*_id"
    r"|l|hl|lang|language|locale|sort|order|orderby|q|query|search|cat|category|tab|view|type"
    r"|version|rev|revision|oldid",
    re.IGNORECASE,
).fullmatch


class Judged(NamedTuple):
    group: Group
    same: list[Pair]
    different: list[Pair]


def noise_in(groups: list[Group]) -> int | None:
    """Return by how many shingles pages differ that are all but equal, if there are enough."""
    alike = [pair.comparison.changed for g in groups for pair in g.pairs if _alike(pair, 0.8)]
    return max(alike) if len(alike) >= LEAST_PAGES else None


def findings_of(difference: Difference, groups: list[Group], noise: int | None) -> list[Finding]:
    """`noise` is the least that the site's other differences show, if it has any."""
    least = 0.9 if noise is None else 0.8
    if _small_changes_count(difference, groups, noise, least):
        least = 2
    judged = []
    for group in groups:
        same = [pair for pair in group.pairs if _alike(pair, least)]
        judged.append(Judged(group, same, [p for p in group.pairs if not _alike(p, least)]))
    return list(_within(difference, judged, 0))


def _alike(pair: Pair, least: float) -> bool:
    changed, similarity, *_ = pair.comparison
    return not changed or (changed <= MOST_CHANGED and similarity >= least)


def _small_changes_count(
    difference: Difference, groups: list[Group], noise: int | None, least: float
) -> bool:
    """A clock changes a few words whatever the URL. These change with this difference alone."""
    alike = [pair for group in groups for pair in group.pairs if _alike(pair, least)]
    changing = [pair for pair in alike if pair.comparison.changed]
    if 2 * sum(pair.echoes for pair in changing) > len(changing):
        return not any(is_known_noise(value) for group in groups for value in group.values)
    if noise is None:
        return bool(is_usually_meaningful(difference.parameter))
    allowed = noise and 1.5 * noise + 2
    return 3 * sum(pair.comparison.changed > allowed for pair in alike) > len(alike)


def _within(difference: Difference, judged: list[Judged], depth: int) -> Iterator[Finding]:
    """Take the widest scope that the evidence allows."""
    supporting = [each for each in judged if each.same and not each.different]
    if (pages := _pages(supporting)) < LEAST_PAGES:
        return
    sections: dict[str, list[Judged]] = {}
    for each in judged:
        sections.setdefault("/".join(each.group.path.split("/")[: depth + 2]), []).append(each)
    if all(_harmless(difference, section) for section in sections.values()) and _tried_enough(
        difference, judged, supporting
    ):
        yield Finding(difference, _evidence(judged, pages))
    elif difference.parameter and depth < _DEEPEST:
        against = (each for each in judged if each.different or each.group.loses_pages)
        routes = {route for each in against for route in _routes(each.group.path, depth)}
        for path, section in sections.items():
            harmless = _harmless(difference, section)
            if harmless and any(routes & _routes(each.group.path, depth) for each in section):
                continue
            if not path.endswith("/") and "*" not in path and path != difference.scope.path:
                narrower = difference._replace(scope=Scope(difference.scope.host, path))
                yield from _within(narrower, section, depth + 1)


def _routes(path: str, depth: int) -> set[tuple[int, int, str]]:
    """Return what shows that one program serves this section and another: a later folder of the
    same name, or a number in their own names. A counter-example in one then holds for both."""
    segments = path.split("/")
    routes = {(len(segments), n, name) for n, name in enumerate(segments[:-1]) if n > depth + 1}
    is_numbered = any(map(str.isdigit, "".join(segments[depth + 1 : depth + 2])))
    return routes | {(len(segments), 0, "")} if is_numbered else routes


def _pages(supporting: list[Judged]) -> int:
    return len({each.same[0].comparison.page for each in supporting} - {0})


def _harmless(difference: Difference, section: list[Judged]) -> bool:
    """A text that was edited between two fetches is excused, if its neighbours outweigh it."""
    if any(each.group.loses_pages for each in section):
        return False
    against = [each for each in section if each.different]
    if not against:
        return True
    pages = _pages([each for each in section if each.same and not each.different])
    return (
        not is_usually_meaningful(difference.parameter)
        and len(against) * _PAGES_A_COUNTER_EXAMPLE <= pages
        and max(Counter(each.group.path for each in against).values()) == 1
    )


def _tried_enough(difference: Difference, judged: list[Judged], supporting: list[Judged]) -> bool:
    if 2 * sum(each.group.unlocks for each in judged) > len(supporting):
        return False  # As a token does, which gets past a sign-in wall with any valid value.
    tried = {value for each in supporting for value in each.group.compared}
    if is_usually_meaningful(difference.parameter):
        return len(tried) > 1
    return len(tried) > 1 or all(each.group.values <= {*tried, ""} for each in judged)


def _evidence(judged: list[Judged], pages: int) -> Evidence:
    same = [pair for each in judged for pair in each.same]
    # The examples show the weakest of the evidence.
    weakest = sorted((each.same[0] for each in judged if each.same), key=lambda p: p[1].similarity)
    return Evidence(
        pages,
        len(same),
        sum(bool(pair.comparison.changed) for pair in same),
        sum(len(each.different) for each in judged),
        [pair.labels for pair in weakest[:_EXAMPLES]],
        [each.different[0].labels for each in judged if each.different][:_EXAMPLES],
    )
