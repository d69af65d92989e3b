"""What is wrong with a crawled site, and what to do about each, the largest first."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from filters import traps
from filters.rules.switches import is_known_noise
from filters.urls.canonical import split_canonical
from similarity.audit.survey import COPIES, ERRORS, PAGES, TRAPS, Survey
from similarity.pages import evidence
from similarity.pages.forms import is_print, origin_of
from similarity.pages.redirects import LONGEST_CHAIN, Targets
from similarity.pages.verdicts import differ

_MAX_EXAMPLES = 10
_CURES = {
    "Redirects": "Link straight to the URL that each leads to.",
    "Copies with a tracker or session id": "Keep these out of the site's own links, hold sessions "
    "in a cookie, and declare the clean URL as canonical.",
    "Print versions": "Use a print style sheet, or declare the main page as canonical.",
    "Copies with a parameter that changes nothing": "Leave the parameter out of links, and "
    "redirect or declare a canonical.",
    "Copies under another scheme or host": "Redirect all of http, and the other form of the host "
    "name, with 301.",
    "Copies at another path": "Choose one path for each page, and redirect the others with 301.",
    "Pages that were not found": "Correct or remove the links to them.",
    "Server errors and refusals": "Look these up in the server's log.",
    "Redirect chains": "Point the first redirect at the last URL.",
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
    visits, faults, targets = survey.visits, [], Targets(survey.visits, survey.rules)
    for found in survey.traps:
        examples = [[visits[position].url] for position in found.members[:_MAX_EXAMPLES]]
        faults.append(
            Fault(*_TRAPS[found.trap.kind], len(found.members), examples, True, found.trap.pattern)
        )
    for is_waste, cases in ((True, _waste(survey)), (False, _others(survey, targets))):
        grouped: defaultdict[str, list[list[str]]] = defaultdict(list)
        for title, example in cases:
            grouped[title].append(example)
        faults += (
            Fault(t, _CURES[t], len(own), own[:_MAX_EXAMPLES], is_waste)
            for t, own in grouped.items()
        )
    return sorted(faults, key=lambda fault: -fault.urls)


def _waste(survey: Survey) -> Iterator[tuple[str, list[str]]]:
    for position in survey.shown:
        visit, sort = survey.visits[position], survey.sorts[position]
        page, reason, *_ = survey.verdicts[position]
        if sort == ERRORS:
            gone = reason == evidence.GONE
            yield "Pages that were not found" if gone else "Server errors and refusals", [visit.url]
        elif sort == COPIES:
            best = survey.visits[page]
            if visit.is_page:
                yield _cause(visit.canonical, best.canonical), [visit.url, best.url]
            else:
                yield "Redirects", [visit.url] + [best.url] * (page != position)


def _cause(copy: str, page: str) -> str:
    own, best = split_canonical(copy), split_canonical(page)
    more = {*own.pairs} - {*best.pairs}
    if is_print(copy):
        return "Print versions"
    if any(map(is_known_noise, more)) or (";" in own.path and ";" not in best.path):
        return "Copies with a tracker or session id"
    if own.path != best.path:
        return "Copies at another path"
    if more or origin_of(copy) == origin_of(page):
        return "Copies with a parameter that changes nothing"
    return "Copies under another scheme or host"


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
