"""Finds which URLs are one page. Each that is merged has direct evidence against the one kept."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence

from filters.rules.switches import bare_host
from filters.urls.canonical import host_of
from filters.urls.fingerprints import short_key
from similarity.pages import evidence, kinds
from similarity.pages.copies.parameters import same_content
from similarity.pages.forms import origin_of, path_of, without_noise, without_view
from similarity.pages.ranking import Rank
from similarity.pages.redirects import Targets, follow_redirects
from similarity.pages.sites import Habits
from similarity.pages.verdicts import Verdict
from similarity.pages.visits import Visit

_MAX_ROUNDS = 20


def judge_pages(
    visits: Sequence[Visit],
    ranks: Sequence[Rank],
    habits: Mapping[str, Habits],
    targets: Targets,
) -> list[Verdict]:
    """Return a verdict for each of a site's fetched URLs, in linear time. They name positions."""
    origins: defaultdict[str, list[int]] = defaultdict(list)
    for position, visit in enumerate(visits):
        if visit.is_page:
            origins[origin_of(visit.url_without_tracking)].append(position)
    found: dict[int, tuple[int, str]] = {}
    for origin, pages in origins.items():
        for candidates in _candidates(visits, pages):
            candidates.sort(key=ranks.__getitem__)
            found.update(_merged(visits, candidates, habits.get(origin) or Habits()))
    found |= follow_redirects(visits, targets, {n: page for n, (page, _) in found.items()})
    # A copy may be marked `noindex` or have an odd URL, so any that is content speaks for all.
    content = {page for n, (page, _) in found.items() if visits[n].kind == kinds.CONTENT}
    doubts = _unproved_copies(
        visits, ranks, [n for pages in origins.values() for n in pages if n not in found]
    )
    verdicts = []
    for position, visit in enumerate(visits):
        page, reason = found.get(position) or (
            position,
            _doubt(visit, targets) or doubts.get(position, ""),
        )
        kind = kinds.WALL if reason == evidence.WALL else visits[page].kind
        kind = kinds.CONTENT if page in content else kind
        stand_in = None if kind == kinds.MISSING else page
        verdicts.append(Verdict(page, reason, stand_in, reason, *_marks(visits[page]), kind))
    return verdicts


def _unproved_copies(
    visits: Sequence[Visit], ranks: Sequence[Rank], kept: list[int]
) -> dict[int, str]:
    """Of the pages with no content to compare, find those that look like a better one."""
    doubts: dict[int, str] = {}
    twins, alike = set[str](), set[tuple[str, str, int | None]]()
    for position in sorted(kept, key=ranks.__getitem__):
        visit = visits[position]
        if visit.content or not visit.response:
            continue
        url, words = visit.url_without_tracking, visit.response.words
        if url in twins and not visit.title:
            doubts[position] = evidence.TWIN
        elif visit.title and words and (path_of(url), visit.title, words) in alike:
            doubts[position] = evidence.PROBABLE_COPY
        twins.add(url)
        alike.add((path_of(url), visit.title, words))
    return doubts


def _marks(visit: Visit) -> tuple[int, int]:
    if not (visit.response and visit.is_page):
        return 0, 0
    content = visit.content.digest if visit.content else 0
    if not content and visit.digest and not visit.response.is_html:
        content = short_key(visit.digest)
    return 0 if visit.is_wall else content, short_key(visit.title) if visit.title else 0


def _candidates(visits: Sequence[Visit], positions: list[int]) -> Iterable[list[int]]:
    """Return the sets of two or more URLs that something links."""
    parents = {position: position for position in positions}
    firsts: dict[Hashable, int] = {}

    def root(position: int) -> int:
        while parents[position] != position:
            parents[position] = parents[parents[position]]
            position = parents[position]
        return position

    # Between two that have a content, only that counts.
    without_content = {
        stem for p in positions if not visits[p].content for stem in _lookup_urls(visits[p])
    }
    for position in positions:
        visit = visits[position]
        keys: list[Hashable] = [stem for stem in _lookup_urls(visit) if stem in without_content]
        proofs = visit.content and visit.content.digest, visit.digest
        keys += [(p, visit.is_wall and visit.url_without_ignored_params) for p in proofs if p]
        for key in keys:
            if (first := firsts.setdefault(key, position)) != position:
                parents[root(position)] = root(first)
    sets: defaultdict[int, list[int]] = defaultdict(list)
    for position in positions:
        sets[root(position)].append(position)
    return (members for members in sets.values() if len(members) > 1)


def _lookup_urls(visit: Visit) -> set[str]:
    return {
        visit.url_without_tracking,
        visit.url_without_ignored_params,
        visit.trusted_canonical or visit.url_without_ignored_params,
        without_view(visit.url_without_ignored_params),
    }


def _merged(
    visits: Sequence[Visit], ranked: list[int], habits: Habits
) -> Iterator[tuple[int, tuple[int, str]]]:
    """The best takes all that it has evidence against, then the best of the rest, and so on."""
    for _ in range(_MAX_ROUNDS):
        best, *others = ranked
        reasons = {other: _evidence(visits[other], visits[best], habits) for other in others}
        yield from ((other, (best, reason)) for other, reason in reasons.items() if reason)
        if len(ranked := [other for other in others if not reasons[other]]) < 2:
            return
    # So many pages in one set would take quadratic time. Each is now tried against one other.
    firsts: dict[Hashable, int] = {}
    for position in ranked:
        visit = visits[position]
        best = firsts.setdefault(
            visit.content.digest if visit.content else visit.url_without_tracking, position
        )
        if best != position and (reason := _evidence(visit, visits[best], habits)):
            yield position, (best, reason)


def _evidence(a: Visit, b: Visit, habits: Habits) -> str:
    """Return why the two are one page, or "" if nothing shows it."""
    fetches = habits.fetches
    related = a.url_without_ignored_params == b.url_without_ignored_params or not (
        a.is_wall or b.is_wall
    )
    if a.content and b.content:
        return evidence.CONTENT if related and same_content(a, b) else ""
    if related and fetches.equal(a, b):
        return evidence.BODY
    declared = a.response and a.response.canonical == b.url
    if fetches.differ(a, b) or not (declared or habits.twins.allows(a, b)):
        return ""
    if a.url_without_tracking == b.url_without_tracking:
        return evidence.NOISE
    if a.url_without_ignored_params == b.url_without_ignored_params:
        return evidence.IDLE
    if (
        a.title
        and a.title == b.title
        and without_view(a.url_without_ignored_params) == without_view(b.url_without_ignored_params)
    ):
        return evidence.VIEW
    homes = {
        a.trusted_canonical or a.url_without_ignored_params,
        b.trusted_canonical or b.url_without_ignored_params,
    }
    return evidence.CANONICAL if len(homes) == 1 and not fetches.doubtful(a, b) else ""


def _doubt(visit: Visit, targets: Targets) -> str:
    """Return what keeps a URL that was not merged from being known as a page of its own."""
    response = visit.response
    assert response
    if response.status in (404, 410):
        return evidence.GONE
    if visit.kind == kinds.MISSING:
        return evidence.SOFT_GONE
    if not visit.is_page:
        moved = 300 <= (response.status or 0) < 400
        return (
            evidence.PARTIAL
            if response.partial
            else evidence.UNFETCHED
            if moved
            else evidence.FAILED
        )
    if visit.is_wall:
        return evidence.GENERIC
    if visit.content:
        return evidence.PROBABLE_COPY if visit.content.is_probable_copy else ""
    if visit.outline:
        return evidence.BLANK
    declared = targets.declared(visit)
    if declared in ("", visit.canonical):
        return ""
    # Whether another site's URL was fetched is not known here.
    if targets.at(declared) is None and bare_host(host_of(declared)) == bare_host(
        host_of(visit.canonical)
    ):
        return evidence.NO_TARGET
    return "" if without_noise(declared) == visit.url_without_tracking else evidence.UNSURE
