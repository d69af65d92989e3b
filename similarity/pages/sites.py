"""Studies one site's responses, and notes on each visit what counts as evidence about it."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

from filters.rules import Rules
from filters.urls.canonical import split_canonical
from filters.urls.escapes import name_of
from similarity.pages.contents import read_contents
from similarity.pages.forms import is_paging, origin_of, path_of, without_noise, without_view
from similarity.pages.parameters import Fetches, Parameters
from similarity.pages.redirects import Targets
from similarity.pages.visits import Loader, Visit

# An answer at more addresses than this is an error page, a wall, or a shell that scripts fill.
_MAX_PATHS_OF_A_CONTENT, _MAX_PATHS_OF_A_BODY, _MAX_QUERIES_OF_A_BODY = 5, 2, 4
_MIN_WORDS = 10


def study_responses(visits: Sequence[Visit], load: Loader) -> dict[str, Fetches]:
    """Return how much two fetches of one page differ, for each origin of a site."""
    origins: defaultdict[str, list[Visit]] = defaultdict(list)
    for visit in visits:
        visit.url_without_tracking = without_noise(visit.canonical)
        visit.url_without_ignored_params = visit.url_without_tracking
        origins[origin_of(visit.url_without_tracking)].append(visit)
    return {
        origin: _study_origin(own, load, Targets(own, Rules())) for origin, own in origins.items()
    }


def _study_origin(visits: Sequence[Visit], load: Loader, targets: Targets) -> Fetches:
    pages = [visit for visit in visits if visit.is_page]
    for visit in pages:
        if (found := visit.response) and found.status != 204:
            wordless = found.is_html and found.words is not None and found.words < _MIN_WORDS
            visit.digest = "" if wordless else found.digest
    read_contents(pages, load)
    _share_contents(pages)
    fetches = Fetches(pages)
    parameters = Parameters(pages, fetches)
    for visit in pages:
        visit.url_without_ignored_params = parameters.without_ignored(visit.url_without_tracking)
    _mark_generic_responses(pages)
    _weigh_canonicals(pages, targets, parameters)
    return fetches


def _share_contents(pages: list[Visit]) -> None:
    """An archive's revisit has only the digest of a body that it holds elsewhere."""
    read = {v.response.digest: v for v in pages if v.outline and v.response and v.response.digest}
    for visit in pages:
        if not visit.outline and (other := read.get(visit.digest)):
            near = path_of(visit.url_without_tracking) == path_of(other.url_without_tracking)
            visit.content, visit.digest = other.content if near else None, other.digest


def _mark_generic_responses(pages: list[Visit]) -> None:
    answers: defaultdict[Hashable, list[Visit]] = defaultdict(list)
    for visit in pages:
        if visit.content:
            answers[visit.content.whole].append(visit)
        elif visit.digest and visit.response and visit.response.is_html:
            answers[visit.digest].append(visit)
    for answer, visits in answers.items():
        if len(visits) <= _MAX_PATHS_OF_A_BODY:
            continue
        stems = {without_view(visit.url_without_ignored_params) for visit in visits}
        paths = {path_of(stem).rstrip("/").lower() for stem in stems}
        if isinstance(answer, int):
            stock = len(paths) > _MAX_PATHS_OF_A_CONTENT
        else:
            chosen = len(stems) > _MAX_QUERIES_OF_A_BODY and all("?" in stem for stem in stems)
            stock = chosen or len(paths) > _MAX_PATHS_OF_A_BODY
        for visit in visits:
            visit.is_generic_response = stock


def _weigh_canonicals(pages: list[Visit], targets: Targets, parameters: Parameters) -> None:
    """Sites point later pages at the first, variants at one product, and sections at the home."""
    pointing: defaultdict[str, list[Visit]] = defaultdict(list)
    for visit in pages:
        if declared := targets.declared(visit):
            home = parameters.without_ignored(without_noise(declared))
            if without_view(visit.url_without_ignored_params) != without_view(home):
                pointing[home].append(visit)
    titles: defaultdict[str, set[str]] = defaultdict(set)
    for visit in pages:
        titles[visit.title].add(path_of(without_view(visit.url_without_ignored_params)))
    crowded = {
        home
        for home, visits in pointing.items()
        if len({v.url_without_ignored_params for v in visits}) > 1
    }
    choosing = {
        name
        for home in crowded
        for v in pointing[home]
        for name in _extra(v.url_without_ignored_params, home)
    }
    for home, visits in pointing.items():
        for visit in () if home in crowded else visits:
            extra = _extra(visit.url_without_ignored_params, home)
            paging = is_paging(visit.url_without_ignored_params) and not is_paging(home)
            # A title that other pages have too cannot tell this one from its canonical.
            common = visit.title and len(titles[visit.title]) > len(
                {path_of(visit.url_without_ignored_params), path_of(home)}
            )
            if not (
                extra & choosing
                or paging
                or common
                or _other_values(visit.url_without_ignored_params, home)
            ):
                visit.trusted_canonical = home


def _extra(stem: str, home: str) -> set[str]:
    return {name_of(p) for p in {*split_canonical(stem).pairs} - {*split_canonical(home).pairs}}


def _other_values(stem: str, home: str) -> bool:
    return bool(_extra(stem, home) & _extra(home, stem))
