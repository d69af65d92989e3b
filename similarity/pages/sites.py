"""Studies one site's responses, and notes on each visit what counts as evidence about it."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from filters.rules import Rules
from filters.urls.canonical import split_canonical
from filters.urls.escapes import name_of
from similarity.pages.classification.classify import traits_of
from similarity.pages.classification.site_kinds import kind_by_status, kinds_of_pages
from similarity.pages.classification.walls import find_stock_answers
from similarity.pages.content.main_content import ContentReader, spread
from similarity.pages.copies.contents import read_contents
from similarity.pages.copies.parameters import Fetches, Parameters
from similarity.pages.copies.twins import Twins
from similarity.pages.forms import is_paging, origin_of, path_of, without_noise, without_view
from similarity.pages.redirects import Targets
from similarity.pages.visits import Loader, Visit

MIN_WORDS = 10  # A body with fewer may be a shell that scripts fill.
MAX_SAMPLED_ERRORS = 100


class Habits(NamedTuple):
    """What the responses of one origin show about all of its URLs."""

    fetches: Fetches = Fetches([])
    twins: Twins = Twins()
    reader: ContentReader | None = None  # If any page has markup or a text.


def study_responses(visits: Sequence[Visit], load: Loader) -> dict[str, Habits]:
    """Return those of each origin of a site."""
    origins: defaultdict[str, list[Visit]] = defaultdict(list)
    for visit in visits:
        visit.url_without_tracking = without_noise(visit.canonical)
        visit.url_without_ignored_params = visit.url_without_tracking
        origins[origin_of(visit.url_without_tracking)].append(visit)
    return {
        origin: _study_origin(own, load, Targets(own, Rules())) for origin, own in origins.items()
    }


def _study_origin(visits: Sequence[Visit], load: Loader, targets: Targets) -> Habits:
    pages = [visit for visit in visits if visit.is_page]
    for visit in visits:
        if (found := visit.response) and not visit.is_page:
            visit.kind = kind_by_status(found)
        elif found and found.status != 204:
            wordless = found.is_html and found.words is not None and found.words < MIN_WORDS
            visit.digest = "" if wordless else found.digest
            declared = targets.declared(visit)
            visit.declared_canonical = declared and without_noise(declared)
    readable = [visit for visit in pages if visit.outline]
    reader = ContentReader(readable, load) if readable else None
    errors = _read_contents(readable, visits, reader) if reader else {}
    _share_contents(pages)
    fetches = Fetches(pages)
    parameters = Parameters(pages, fetches)
    for visit in pages:
        visit.url_without_ignored_params = parameters.without_ignored(visit.url_without_tracking)
    for position, kind in find_stock_answers(pages, errors).items():
        pages[position].kind = kind
    pages = [visit for visit in pages if not visit.kind]
    for visit, kind in zip(pages, kinds_of_pages(pages, reader), strict=True):
        visit.kind = kind
    _weigh_canonicals(pages, parameters)
    return Habits(fetches, Twins(visits), reader)


def _read_contents(
    pages: list[Visit], visits: Sequence[Visit], reader: ContentReader
) -> dict[int, str]:
    """Give the pages their contents. Returns the kinds of the site's errors, by what they say."""
    for page, content in zip(pages, read_contents(pages, reader), strict=True):
        page.content = content
        if content is None:  # Pages that scripts draw have equal bodies too.
            page.digest = ""
    errors = spread([visit for visit in visits if visit.outline and visit.kind], MAX_SAMPLED_ERRORS)
    contents = (own for own in map(reader.read, errors) if not reader.is_blank(own))
    answers = {traits_of(own, reader).answer: own.visit.kind for own in contents}
    return {answer: kind for answer, kind in answers.items() if answer}


def _share_contents(pages: list[Visit]) -> None:
    """An archive's revisit has only the digest of a body that it holds elsewhere."""
    read = {v.response.digest: v for v in pages if v.outline and v.response and v.response.digest}
    for visit in pages:
        if not visit.outline and (other := read.get(visit.digest)):
            near = path_of(visit.url_without_tracking) == path_of(other.url_without_tracking)
            visit.content, visit.digest = other.content if near else None, other.digest


def _weigh_canonicals(pages: list[Visit], parameters: Parameters) -> None:
    """Sites point later pages at the first, variants at one product, and sections at the home."""
    pointing: defaultdict[str, list[Visit]] = defaultdict(list)
    for visit in pages:
        if visit.declared_canonical:
            home = parameters.without_ignored(visit.declared_canonical)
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
