"""Finds which URLs are one page. Each that is merged has direct evidence against the one kept."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence

from filters.rules import Rules
from filters.urls.fingerprints import short_key
from similarity.pages import evidence
from similarity.pages.forms import origin_of, without_noise, without_view
from similarity.pages.parameters import Fetches, same_content
from similarity.pages.ranking import ranks_of
from similarity.pages.redirects import Targets, follow_redirects
from similarity.pages.sites import study_site
from similarity.pages.verdicts import Verdict
from similarity.pages.visits import Loader, Visit

_MOST_ROUNDS = 20


def find_pages(
    visits: Sequence[Visit], load: Loader, rules: Rules, prefer: str = "best"
) -> list[Verdict]:
    """Return a verdict for each visit. It takes time in proportion to their number."""
    sites: defaultdict[str, list[int]] = defaultdict(list)
    for position, visit in enumerate(visits):
        visit.stem = visit.twin = without_noise(visit.canonical)
        sites[origin_of(visit.twin)].append(position)
    targets, fetches = Targets(visits, rules), dict[str, Fetches]()
    for origin, positions in sites.items():
        if any(visits[position].response for position in positions):
            fetches[origin] = study_site([visits[p] for p in positions], load, targets)
    ranks = ranks_of(visits, targets, prefer)
    found: dict[int, tuple[int, str]] = {}
    for origin, positions in sites.items():
        pages = [position for position in positions if visits[position].is_page]
        for candidates in _candidates(visits, pages):
            candidates.sort(key=ranks.__getitem__)
            found.update(_merged(visits, candidates, fetches.get(origin)))
    found |= follow_redirects(visits, targets, {n: page for n, (page, _) in found.items()})
    verdicts = []
    for position, visit in enumerate(visits):
        page, reason = found.get(position) or (position, _doubt(visit, targets))
        verdicts.append(Verdict(page, reason, ranks[position], *_marks(visits[page])))
    return verdicts


def _marks(visit: Visit) -> tuple[int, int]:
    if not (visit.response and visit.is_page):
        return 0, 0
    content = visit.content.whole if visit.content else 0
    if not content and visit.digest and not visit.response.is_html:
        content = short_key(visit.digest)
    return 0 if visit.stock else content, short_key(visit.title) if visit.title else 0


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
    open_stems = {stem for p in positions if not visits[p].content for stem in _stems(visits[p])}
    for position in positions:
        visit = visits[position]
        keys: list[Hashable] = [stem for stem in _stems(visit) if stem in open_stems]
        proofs = (visit.content.whole, visit.content.own) if visit.content else ()
        keys += [(p, visit.stock and visit.stem) for p in (*proofs, visit.digest) if p]
        for key in keys:
            if (first := firsts.setdefault(key, position)) != position:
                parents[root(position)] = root(first)
    sets: defaultdict[int, list[int]] = defaultdict(list)
    for position in positions:
        sets[root(position)].append(position)
    return (members for members in sets.values() if len(members) > 1)


def _stems(visit: Visit) -> set[str]:
    return {visit.twin, visit.stem, visit.home or visit.stem, without_view(visit.stem)}


def _merged(
    visits: Sequence[Visit], ranked: list[int], fetches: Fetches | None
) -> Iterator[tuple[int, tuple[int, str]]]:
    """The best takes all that it has evidence against, then the best of the rest, and so on."""
    for _ in range(_MOST_ROUNDS):
        best, *others = ranked
        reasons = {other: _evidence(visits[other], visits[best], fetches) for other in others}
        yield from ((other, (best, reason)) for other, reason in reasons.items() if reason)
        if len(ranked := [other for other in others if not reasons[other]]) < 2:
            return
    # So many pages in one set would take quadratic time. Each is now tried against one other.
    firsts: dict[Hashable, int] = {}
    for position in ranked:
        visit = visits[position]
        best = firsts.setdefault(visit.content.whole if visit.content else visit.twin, position)
        if best != position and (reason := _evidence(visit, visits[best], fetches)):
            yield position, (best, reason)


def _evidence(a: Visit, b: Visit, fetches: Fetches | None) -> str:
    """Return why the two are one page, or "" if nothing shows it."""
    if fetches is None or not (a.response and b.response):
        return evidence.BARE_NOISE if a.twin == b.twin else ""
    related = a.stem == b.stem or not (a.stock or b.stock)
    if a.content and b.content:
        return evidence.CONTENT if related and same_content(a, b) else ""
    if related and fetches.equal(a, b):
        return evidence.BODY
    if fetches.differ(a, b):
        return ""
    if a.twin == b.twin:
        return evidence.NOISE
    if a.stem == b.stem:
        return evidence.IDLE
    if a.title and a.title == b.title and without_view(a.stem) == without_view(b.stem):
        return evidence.VIEW
    homes = {a.home or a.stem, b.home or b.stem}
    return evidence.CANONICAL if len(homes) == 1 and not fetches.doubtful(a, b) else ""


def _doubt(visit: Visit, targets: Targets) -> str:
    """Return what keeps a URL that was not merged from being known as a page of its own."""
    response = visit.response
    if response is None:
        return evidence.NO_RESPONSE
    if response.status in (404, 410):
        return evidence.GONE
    if not visit.is_page:
        moved = 300 <= (response.status or 0) < 400
        return (
            evidence.PARTIAL
            if response.partial
            else evidence.UNFETCHED
            if moved
            else evidence.FAILED
        )
    if visit.stock:
        return evidence.STOCK
    if visit.content:
        return ""
    if visit.outline:
        return evidence.BLANK
    declared = targets.declared(visit)
    if declared in ("", visit.canonical):
        return ""
    if targets.at(declared) is None:
        return evidence.NO_TARGET
    return "" if without_noise(declared) == visit.twin else evidence.UNSURE
