"""A distinct URL with its latest response, and all that is then worked out about it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from filters.responses import NOT_MODIFIED, ODD, Response
from similarity.pages.kinds import MISSING, WALL, Traits

# Takes the numbers under which outlines were put aside, and yields those outlines in that order.
Loader = Callable[[Iterable[int]], Iterator[str]]


_GONE = (404, 410)
MAX_REPLACED_PAGES = 3


class Fetch(NamedTuple):
    response: Response  # Without its outline.
    outline: int  # A number for the Loader.
    record: int = 0


class Content(NamedTuple):
    """What is kept in memory of a page's main content."""

    digest: int  # Equal for the pages that have the same main content, and for no others.
    in_usual_layout: bool
    traits: Traits
    is_probable_copy: bool = False  # Of another page, from which something small sets it apart.
    names_its_referrer: bool = False  # Its URL only tells from which page it was opened.


@dataclass(slots=True)
class Visit:
    url: str  # Absolute, and otherwise as written.
    canonical: str
    response: Response | None = None  # Without its outline.
    outline: int = 0  # A number for the Loader.
    earlier: int = 0  # That of another fetch on the same day.
    last_seen: str = ""  # The time of that response, or of the latest revisit that confirmed it.
    replaced: tuple[Fetch, ...] = ()  # Earlier pages with other titles, the latest last.

    first_record: int = 0  # The id of the first record with this canonical form.
    response_record: int = 0  # That of the record which gave `response`.
    url_without_tracking: str = ""  # Also without session ids, `www.` and index files, as https.
    url_without_ignored_params: str = ""  # That, without what never mattered on its site.
    declared_canonical: str = ""  # In the form of `url_without_tracking`.
    trusted_canonical: str = ""  # That, without ignored parameters, if nothing contradicts it.
    digest: str = ""  # The body's, if it is evidence.
    content: Content | None = None
    kind: str = ""
    fragment: str = ""  # That of the fetched record, which the canonical form may lack.
    routes: "dict[str, Visit] | None" = None  # Its fetches with other fragments, by fragment.

    def answered(self, fetch: Fetch, to_itself: bool = False) -> None:
        """Take in another record's response. `to_itself` says that it redirects to this URL."""
        old, response = self.response, fetch.response
        if old is None:
            self._take(fetch)
            return
        if response == Response(title=response.title) and not fetch.outline:  # A bookmark's.
            return
        older = bool(response.time) and response.time < self.last_seen
        # Where rules make a redirect and its target one URL, the target's answer is that URL's.
        if to_itself:
            return
        if _confirms(response, old) and not fetch.outline:
            self.last_seen = max(self.last_seen, response.time)
        elif _confirms(old, response) and not self.outline:  # The revisit came first in the file.
            self._take(fetch)
        elif _is_no_answer(response) != _is_no_answer(old):
            # A failure says nothing against a good fetch, whichever came first.
            keeps_old = _is_no_answer(response) and (old.status not in _GONE or older)
            if not keeps_old and not (older and response.status in _GONE):
                self._take(fetch)
        # The same fetch again, as when a file is given twice, shows nothing about what varies.
        elif not (response == old and response.time and self.outline):
            self._take_the_later(fetch, older and old.redirect != self.canonical)

    def go_back(self) -> None:
        """Take the page that it gave before. Its latest answer has turned out to be a wall."""
        *rest, fetch = self.replaced
        self.replaced, self.earlier = tuple(rest), 0
        self._take(fetch)

    def _take_the_later(self, fetch: Fetch, is_older: bool) -> None:
        assert self.response
        own = Fetch(self.response, self.outline, self.response_record)
        first, last = (fetch, own) if is_older else (own, fetch)
        is_page = first.response.succeeded and not first.response.redirect
        if is_page and first.response.title != last.response.title:
            pages = sorted([*self.replaced, first], key=lambda each: each.response.time)
            self.replaced = tuple(pages[-MAX_REPLACED_PAGES:])
        elif first.response.time and first.response.time[:8] == last.response.time[:8]:
            self.earlier = first.outline if is_page and last.response.succeeded else 0
        elif not is_older:
            self.earlier = 0
        self._take(last)

    def _take(self, fetch: Fetch) -> None:
        self.response, self.outline, self.response_record = fetch
        self.last_seen = max(self.last_seen, fetch.response.time)

    @property
    def is_page(self) -> bool:
        """Say whether it gave a whole page, or was never fetched."""
        found = self.response
        if found is None:
            return True
        succeeded = found.succeeded or found.status == NOT_MODIFIED
        return succeeded and not (found.redirect or found.partial or self.kind == MISSING)

    @property
    def is_wall(self) -> bool:
        return self.kind == WALL

    @property
    def is_html(self) -> bool:
        return self.response is None or self.response.is_html

    @property
    def noindex(self) -> bool:
        return bool(self.response and self.response.noindex)

    @property
    def title(self) -> str:
        return self.response.title if self.response else ""


def _confirms(revisit: Response, capture: Response) -> bool:
    """Say whether it only tells that the capture is still as it was."""
    if revisit.digest and revisit.digest == capture.digest:
        alike = revisit.status in (NOT_MODIFIED, capture.status) or revisit.status is None
        return alike and revisit.redirect in ("", capture.redirect) and not capture.partial
    comparable = revisit.digest.partition(":")[0] == capture.digest.partition(":")[0] != ""
    return (
        revisit.status == NOT_MODIFIED and capture.succeeded and not (comparable or capture.partial)
    )


def _is_no_answer(response: Response) -> bool:
    """Say whether the fetch failed, was refused or was cut short."""
    failed = response.status == ODD or (response.is_error and response.status not in _GONE)
    return failed or (response.partial and response.succeeded)
