"""Compares what one site's pages show, by the main content that `clean` goes by."""

from collections.abc import Callable, Hashable, Iterator
from functools import cache
from typing import NamedTuple

from filters.outlines import HIDDEN_WORD, visible_text
from similarity.changes.data import read_data
from similarity.changes.edits import (
    MAX_SHOWN_EDITS,
    Edit,
    Line,
    diff_lines,
    edits_between,
    readable_address,
)
from similarity.changes.ignored_text import IgnoredText
from similarity.changes.kinds import SiteChange
from similarity.changes.site_wide import TEASERS, Group, SiteWide
from similarity.pages.content.blocks import Block, shows_a_choice, weight
from similarity.pages.content.clocks import only_time_has_passed
from similarity.pages.content.main_content import ContentReader
from similarity.pages.content.texts import product_name
from similarity.pages.content.titles import site_names, title_parts
from similarity.pages.content.volatile import place_of
from similarity.pages.copies.teasers import Teasers
from similarity.pages.visits import Visit

MIN_BYTES_TO_MOVE = 60  # Of its own, by which a page is known at another address.
_TITLE = "title"  # Its place.


class Version(NamedTuple):
    """A page as one crawl has it."""

    visit: Visit
    page: Hashable  # It is equal for the URLs of one page.
    reader: ContentReader | None
    data: Callable[[], str] | None = None  # It loads the body of JSON or XML.


class _Lines(NamedTuple):
    own: list[Line]
    template: list[Line]
    shape: str | None = None  # Only data has one.


class SiteComparison:
    """Call `add` for each URL that both crawls have, and then take the results."""

    def __init__(self, old_titles: list[str], new_titles: list[str], ignored: IgnoredText) -> None:
        self._names, self._ignored = site_names(old_titles) | site_names(new_titles), ignored
        self._site_wide, self._teasers = SiteWide(), cache(Teasers)
        self._edits: dict[Hashable, list[tuple[Edit, Group | None]]] = {}

    def add(self, key: Hashable, old: Version, new: Version) -> bool:
        """Say whether both have a content, so that they could be compared."""
        if not (both := self._both_lines(old, new)):
            return False
        own, template = _edits(*both, old.visit, new.visit)
        # Finding teasers means reading the pages that they quote, so only a difference asks for it.
        if own and not new.data:
            both = self._both_lines(old, new, finds_teasers=True) or both
            own, template = _edits(*both, old.visit, new.visit)
        before, after = both
        self._site_wide.add_template(old.page, new.visit.url, template)
        groups = self._site_wide.add(old.page, new.visit.url, before.own, own, after.shape)
        if own:
            self._edits[key] = _bounded([*zip(own, groups, strict=True)])
        return True

    def diffs(self) -> Iterator[tuple[Hashable, tuple[str, ...]]]:
        """Yield the URLs whose pages have changed, each with the lines that went and came."""
        for key, edits in self._edits.items():
            if own := [edit for edit, group in edits if not self._site_wide.is_site_wide(group)]:
                yield key, diff_lines(own)

    def site_changes(self, site: str) -> Iterator[SiteChange]:
        return self._site_wide.changes(site)

    def mark(self, version: Version) -> int | None:
        """Return a number by which the page is known at another address, if it says enough."""
        if not (version.reader and version.visit.outline):
            return None
        content = version.reader.read(version.visit)
        # A renamed page has another heading, but that may be all that tells two products apart.
        heading = None if product_name(content) else content.heading
        blocks = [b for b in version.reader.own_blocks(content) if b.shown != heading]
        texts = [block.shown for block in blocks if not block.is_link]
        if sum(map(weight, texts)) < MIN_BYTES_TO_MOVE:  # A list has nothing but its links.
            texts = [block.shown for block in blocks]
        return hash(tuple(texts)) if sum(map(weight, texts)) >= MIN_BYTES_TO_MOVE else None

    def _both_lines(
        self, old: Version, new: Version, finds_teasers: bool = False
    ) -> tuple[_Lines, _Lines] | None:
        before = self._lines(old, new, finds_teasers)
        after = before and self._lines(new, old, finds_teasers)
        return (before, after) if before and after else None

    def _lines(self, version: Version, other: Version, finds_teasers: bool) -> _Lines | None:
        visit = version.visit
        if version.data:
            data = read_data(version.data())
            return data and _Lines(self._kept(data.lines), [], data.shape)
        if not (version.reader and visit.outline):
            return None
        content, parts = version.reader.read(visit), title_parts(visit.title)
        teasers = self._teasers(version.reader).blocks_of(content) if finds_teasers else set()
        before, main, after = (
            [block for block in blocks if block not in teasers] if teasers else blocks
            for blocks in (content.before, content.main, content.after)
        )
        if other.reader:  # Only one of the crawls may have the twins that show what is volatile.
            before, main, after = map(other.reader.without_volatile, (before, main, after))
        own = [
            Line(_TITLE, " - ".join(part for part in parts if part not in self._names)),
            *_as_lines(before, False),
            *_as_lines(main, True),
            *_as_lines(after, False),
        ]
        template = [Line(_TITLE, part, False) for part in parts if part in self._names]
        template += _as_lines([*content.template, *content.dates], False)
        template += [
            Line(TEASERS, b.text, False) for b in content.blocks if teasers and b in teasers
        ]
        return _Lines(self._kept(own), self._kept(template))

    def _kept(self, lines: list[Line]) -> list[Line]:
        if self._ignored:
            lines = [line._replace(text=self._without_ignored(line.text)) for line in lines]
        return [line for line in lines if line.text]

    def _without_ignored(self, text: str) -> str:
        """A match can run through a link. A line whose words all go takes its links along."""
        shown, hidden = (
            visible_text(text),
            [readable_address(word.strip()) for word in HIDDEN_WORD.findall(text)],
        )
        left = self._ignored.removed_from(shown)
        if shown and not left:
            return ""
        words = [word[0] + self._ignored.removed_from(word[1:]) for word in hidden]
        return text if (left, words) == (shown, hidden) else " ".join([left, *words]).strip()


def _as_lines(blocks: list[Block], is_main: bool) -> list[Line]:
    return [Line(place_of(block.path), block.text, is_main) for block in blocks]


def _edits(old: _Lines, new: _Lines, then: Visit, now: Visit) -> tuple[list[Edit], list[Edit]]:
    """Return the edits of the page's own lines, and those of its template."""

    def edits(these: list[Line], those: list[Line]) -> list[Edit]:
        found = edits_between(these, those)
        return [e for e in found if not only_time_has_passed((e.old, then), (e.new, now))]

    old, new = _agreed(old, new), _agreed(new, old)
    return edits(old.own, new.own), edits(old.template, new.template)


def _agreed(lines: _Lines, other: _Lines) -> _Lines:
    """Each crawl shows its own template. What the other one knows for that is no page's own."""
    texts = {line.text for line in other.template} - {line.text for line in other.own}
    places = {line.place for line in other.template} - {line.place for line in other.own}
    own, template = list[Line](), [*lines.template]
    for line in lines.own:
        is_disputed = not line.is_main and line.place in places and not shows_a_choice(line.text)
        (template if is_disputed or line.text in texts else own).append(line)
    # The order of a template's lines says little, and differs where the crawls disagree.
    return _Lines(own, sorted(template, key=lambda line: line.place), lines.shape)


def _bounded(edits: list[tuple[Edit, Group | None]]) -> list[tuple[Edit, Group | None]]:
    """Leave out those that could never be shown, since they all wait in memory."""
    certain = [n for n, (_, group) in enumerate(edits) if group is None]
    return edits[: certain[MAX_SHOWN_EDITS] + 1] if len(certain) > MAX_SHOWN_EDITS else edits
