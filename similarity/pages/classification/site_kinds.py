"""Gives each of a site's fetched URLs its kind, from its own traits and from the URLs around it."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from filters.responses import Response
from filters.urls.canonical import split_canonical
from similarity.pages import kinds
from similarity.pages.classification.subpages import views_under_pages
from similarity.pages.content.main_content import ContentReader
from similarity.pages.forms import asks_for_a_view, url_pattern
from similarity.pages.visits import Visit

MIN_CONTENT_SHARE, MIN_CONTENT_PAGES = 0.6, 2  # Of a URL pattern, to make its other pages content.
MAX_STEPS_TO_THE_ORIGINAL = 2  # As in `/mug/reviews/add/`.
_WALL_STATUSES = (401, 403, 407, 429, 451, 503)
_DOCUMENT_TYPE = re.compile(
    r"text/(?:plain|markdown|x-rst|rtf)|application/(?:pdf|rtf|msword|postscript|epub|octet-stream"
    r"|vnd\.(?:ms-(?:excel|powerpoint)|openxmlformats|oasis\.opendocument))"
).match
_FOR_MACHINES = re.compile(r"/(?:robots|ads|app-ads|security)\.txt\Z").search
_ASKS_FOR_A_VERSION = re.compile(r"(?i)(?:version|format)=.+").fullmatch


def kind_by_status(response: Response) -> str:
    """Return the kind of a URL that gave no page, or "" if nothing is known."""
    if response.status in (404, 410):
        return kinds.MISSING
    return kinds.WALL if response.status in _WALL_STATUSES else ""


def kinds_of_pages(pages: Sequence[Visit], reader: ContentReader | None) -> list[str]:
    """The pages are neither walls nor missing."""
    found = _with_neighbours(pages, [_own_kind(page) for page in pages])
    content = [page for page, kind in zip(pages, found, strict=True) if kind == kinds.CONTENT]
    # A site that is kept out of search engines as a whole still has content.
    heeds_noindex = any(page.is_html and not page.noindex for page in content)
    originals = {page.url_without_tracking: page for page in content if page.is_html}
    indexed = (
        Counter(url_pattern(url) for url, page in originals.items() if not page.noindex)
        if any(page.noindex for page in content)
        else Counter[str]()
    )
    views = (
        {page.url_without_tracking for page in views_under_pages(originals, reader)}
        if reader
        else set()
    )
    for position, page in enumerate(pages):
        if found[position] != kinds.CONTENT:
            continue
        if (heeds_noindex and page.noindex and not _is_held_back(page, indexed)) or _is_view_of(
            page, originals
        ):
            found[position] = kinds.VIEW
        elif _only_adds_a_form(page, originals):
            found[position] = kinds.FORM
        elif page.url_without_tracking in views:
            found[position] = kinds.VIEW
    return found


def _is_held_back(page: Visit, indexed: Counter[str]) -> bool:
    """Say whether it is an article like the others. Wikis mark one `noindex` while it is fresh."""
    is_article = bool(page.content and page.content.traits.is_sure)
    is_original = page.declared_canonical == page.url_without_tracking
    return (
        is_article
        and is_original
        and indexed[url_pattern(page.declared_canonical)] >= MIN_CONTENT_PAGES
    )


def _own_kind(page: Visit) -> str:
    if not page.is_html and page.response:
        is_document = _DOCUMENT_TYPE(page.response.type) and not _FOR_MACHINES(page.canonical)
        return kinds.CONTENT if is_document else kinds.RESOURCE
    return page.content.traits.kind if page.content else kinds.CONTENT


def _with_neighbours(pages: Sequence[Visit], own: list[str]) -> list[str]:
    """An article that is all links, or is shorter than its reply form, has an article's URL."""
    counts = defaultdict[str, Counter[bool]](Counter)
    patterns = [url_pattern(page.url_without_ignored_params) for page in pages]
    seen = set[tuple[str, int]]()
    for page, pattern, kind in zip(pages, patterns, own, strict=True):
        if page.content and not page.noindex and (pattern, page.content.digest) not in seen:
            seen.add((pattern, page.content.digest))
            counts[pattern][kind == kinds.CONTENT] += 1

    def is_content(page: Visit, pattern: str) -> bool:
        if not page.content or page.content.traits.is_sure:
            return False
        least = max(MIN_CONTENT_PAGES, MIN_CONTENT_SHARE * (counts[pattern].total() - 1))
        return counts[pattern][True] >= least

    return [
        kinds.CONTENT if is_content(page, pattern) else kind
        for page, pattern, kind in zip(pages, patterns, own, strict=True)
    ]


def _is_view_of(page: Visit, originals: dict[str, Visit]) -> bool:
    """Say whether it asks for the history, source or the like of a page that was fetched too."""
    if "?" not in page.url_without_tracking:
        return False
    parts = split_canonical(page.url_without_tracking)
    if not any(map(asks_for_a_view, parts.pairs)) and page.is_html:
        return False
    rest = [p for p in parts.pairs if not (asks_for_a_view(p) or _ASKS_FOR_A_VERSION(p))]
    original = originals.get(parts._replace(pairs=rest).joined())
    if not original or original is page:
        return False
    if not page.is_html:
        return bool(page.outline)
    return bool(_words(page.title) & _words(original.title))


def _only_adds_a_form(page: Visit, originals: dict[str, Visit]) -> bool:
    """Say whether it shows the page above it in the path again, with a form to write in."""
    if not (page.content and page.content.traits.has_text_area and page.title):
        return False
    url = page.url_without_tracking.partition("?")[0].rstrip("/")
    for _ in range(MAX_STEPS_TO_THE_ORIGINAL):
        url = url.rpartition("/")[0]
        original = originals.get(f"{url}/") or originals.get(url)
        if original and original.content and original.title == page.title:
            opens_alike = original.content.traits.opening == page.content.traits.opening
            return opens_alike and not original.content.traits.has_text_area
    return False


def _words(title: str) -> set[str]:
    return set(re.findall(r"\w+", title)[:2])
