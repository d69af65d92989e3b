"""A distinct URL with its latest response, and all that is then worked out about it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from filters.responses import ODD, Response
from similarity.pages.kinds import MISSING, WALL, Traits

# Takes the numbers under which outlines were put aside, and yields those outlines in that order.
Loader = Callable[[Iterable[int]], Iterator[str]]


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

    first_record: int = 0  # The id of the first record with this canonical form.
    response_record: int = 0  # That of the record which gave `response`.
    url_without_tracking: str = ""  # Also without session ids, `www.` and index files, as https.
    url_without_ignored_params: str = ""  # That, without what never mattered on its site.
    declared_canonical: str = ""  # In the form of `url_without_tracking`.
    trusted_canonical: str = ""  # That, without ignored parameters, if nothing contradicts it.
    digest: str = ""  # The body's, if it is evidence.
    content: Content | None = None
    kind: str = ""

    def answered(self, response: Response, outline: int, to_itself: bool = False) -> None:
        """Take in a later record's response. `to_itself` says that it redirects to this URL."""
        old = self.response
        if old is None:
            self.response, self.outline = response, outline
            return
        if response == Response(title=response.title) and not outline:  # Such as a bookmark's.
            return
        older = bool(old.time and response.time and response.time < old.time)
        repeated = response.status == 304 or (response.digest and response.digest == old.digest)
        # Where rules make a redirect and its target one URL, the target's answer is that URL's.
        if to_itself or (repeated and old.status != ODD and not outline):
            return
        # The same fetch again, as when a file is given twice, shows nothing about what varies.
        if response == old and response.time and self.outline:
            return
        same_day = bool(old.time) and old.time[:8] == response.time[:8]
        if older and old.redirect != self.canonical:
            self.earlier = outline if same_day else self.earlier
        else:
            self.earlier = self.outline if same_day else 0
            self.response, self.outline = response, outline

    @property
    def is_page(self) -> bool:
        """Say whether it gave a whole page, or was never fetched."""
        found = self.response
        if found is None:
            return True
        return found.succeeded and not (found.redirect or found.partial or self.kind == MISSING)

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
