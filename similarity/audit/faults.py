"""What is wrong with a crawled site, and what to do about each, the largest first."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from filters import traps
from similarity.audit.cures import Cure, Cures
from similarity.audit.survey import COPIES, ERRORS, PAGES, TRAPS, Survey
from similarity.pages import evidence
from similarity.pages.forms import origin_of
from similarity.pages.redirects import LONGEST_CHAIN, Targets
from similarity.pages.verdicts import differ

_MAX_EXAMPLES = 10
_CURES = {
    "Pages that were not found": "Correct or remove the links to them.",
    "Server errors and refusals": "Look these up in the server's log.",
    "Redirect chains": "Where every step is permanent, point the first at the last URL.",
    "Redirect loops": "Nobody can open these. Make each end at a page.",
    "Canonicals that point at a different page": "Search engines may drop these pages. Let each "
    "name itself.",
    "Canonicals that point at a redirect": "Name the URL that the redirect leads to.",
    "Canonicals that point at a missing page": "Name a URL that answers 200.",
    "Different pages with one title": "Give each page a title that tells it from the others.",
}
_TRAPS = {
    traps.CALENDAR: (
        "An endless calendar",
        "Link only to months that have entries, and answer 404 for the rest.",
    ),
    traps.SEGMENTS: (
        "A path that repeats itself",
        "Start the link with a slash, and answer 404 for unknown paths.",
    ),
    traps.PARAMETERS: (
        "A parameter that grows",
        "Replace the parameter in links, and do not add it again.",
    ),
    traps.FILTERS: (
        "Combinations of filters",
        "Link to one or two filters at a time, and block the rest in robots.txt.",
    ),
    traps.SESSION: ("Session ids in URLs", "Hold the session in a cookie."),
    traps.PAGINATION: (
        "Pages after a list's end",
        "Leave out the last page's link to the next, and answer 404 after it.",
    ),
}


class Fault(NamedTuple):
    title: str
    cure: str
    urls: int
    examples: list[list[str]]  # Each is a URL, and what it leads to or has in common with others.
    is_waste: bool = False  # Then each URL is in one such fault only.
    pattern: str = ""


def faults_of(survey: Survey) -> list[Fault]:
    visits, faults, cures = survey.visits, [], Cures(survey)
    for found in survey.traps:
        examples = [[visits[position].url] for position in found.members[:_MAX_EXAMPLES]]
        faults.append(
            Fault(*_TRAPS[found.trap.kind], len(found.members), examples, True, found.trap.pattern)
        )
    others = ((_cure(title), example) for title, example in _others(survey, cures.targets))
    for is_waste, cases in ((True, _waste(survey, cures)), (False, others)):
        grouped: defaultdict[Cure, list[list[str]]] = defaultdict(list)
        for cure, example in cases:
            grouped[cure].append(example)
        faults += (
            Fault(cure.title, cure.advice, len(own), own[:_MAX_EXAMPLES], is_waste)
            for cure, own in grouped.items()
        )
    return sorted(faults, key=lambda fault: -fault.urls)


def _cure(title: str) -> Cure:
    return Cure(title, _CURES[title])


def _waste(survey: Survey, cures: Cures) -> Iterator[tuple[Cure, list[str]]]:
    for position in survey.shown:
        visit, sort = survey.visits[position], survey.sorts[position]
        page, reason, *_ = survey.verdicts[position]
        if sort == ERRORS:
            gone = reason == evidence.GONE
            title = "Pages that were not found" if gone else "Server errors and refusals"
            yield _cure(title), [visit.url]
        elif sort == COPIES:
            cure = cures.of_copy(position, page) if visit.is_page else cures.of_redirect(position)
            yield cure, [visit.url] + [survey.visits[page].url] * (page != position)


def _others(survey: Survey, targets: Targets) -> Iterator[tuple[str, list[str]]]:
    visits, verdicts, titles = (
        survey.visits,
        survey.verdicts,
        defaultdict[tuple[str, str], list[int]](list),
    )
    for position in survey.shown:
        visit, chain = visits[position], [position]
        while (to := targets.redirected(visits[chain[-1]])) is not None and len(
            chain
        ) <= LONGEST_CHAIN:
            chain.append(to)
            if to in chain[:-1]:
                break
        if len(chain) > 2 or chain[1:] == [position]:
            looping = chain[-1] in chain[:-1]
            yield "Redirect loops" if looping else "Redirect chains", [visits[n].url for n in chain]
        if not visit.is_page or survey.sorts[position] == TRAPS:
            continue
        if (to := targets.at(targets.declared(visit))) not in (None, position):
            assert to is not None
            if title := _canonical_fault(survey, position, to):
                yield title, [visit.url, visits[to].url]
        if visit.title and survey.sorts[position] == PAGES:
            titles[origin_of(visit.url_without_tracking), visit.title].append(position)
    for (_, title), (first, *rest) in sorted(titles.items(), key=lambda each: -len(each[1])):
        others = [position for position in rest if differ(verdicts[position], verdicts[first])]
        for position in [first, *others] if others else ():
            yield "Different pages with one title", [visits[position].url, f"“{title}”"]


def _canonical_fault(survey: Survey, position: int, to: int) -> str:
    response = survey.visits[to].response
    if response and response.status in (404, 410):
        return "Canonicals that point at a missing page"
    if response and response.redirect:
        return "Canonicals that point at a redirect"
    other = differ(survey.verdicts[position], survey.verdicts[to])
    return "Canonicals that point at a different page" * other
