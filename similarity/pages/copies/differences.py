"""Explains what differs between the main contents of two pages. What it cannot explain counts."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

from filters import outlines
from filters.outlines import IMAGE, LINK, STEP, visible_text
from similarity.pages.content.addresses import OWN_URL, own_address, value_of
from similarity.pages.content.blocks import (
    NUMBER,
    Block,
    common_path,
    has_digit,
    has_price,
    shows_a_choice,
    weight,
    wording,
)
from similarity.pages.content.clocks import are_ages, are_clocks, without_clock
from similarity.pages.content.layouts import sort_of
from similarity.pages.content.main_content import ContentReader, MainContent
from similarity.pages.copies.carried import comparable_blocks, parameter_names
from similarity.pages.copies.notices import only_notices
from similarity.pages.copies.teasers import are_teasers, sections
from similarity.pages.forms import is_paging, is_print
from similarity.pages.visits import Visit


@dataclass(frozen=True)
class Thresholds:
    max_label_bytes: int = 100  # Of a line that a print layout adds. A longer one says something.
    min_counted_pages: int = 3  # On fewer, a number that rises by one may be a size or a step.
    max_moving_characters: int = 2000  # Of a block with a clock or a counter in it.


THRESHOLDS = Thresholds()

Counted = tuple[str, int]  # A block's wording, and the rank of a number in it.


class Comparer:
    def __init__(self, reader: ContentReader) -> None:
        self._reader, self._counters = reader, set[Counted]()

    def learn_counters(self, groups: Iterable[list[Visit]]) -> None:
        """Each group differs only in numbers. A count of views rises by one with each fetch."""
        steps = defaultdict[Counted, list[tuple[int, int]]](list)
        for number, group in enumerate(groups):
            for a, b in pairwise(map(self._reader.read, sorted(group, key=_order_of_fetch))):
                for counted, step in _steps(a, b):
                    steps[counted].append((number, step))
        self._counters = {
            counted
            for counted, seen in steps.items()
            if len({group for group, step in seen if step == 1}) >= THRESHOLDS.min_counted_pages
            and all(step > 0 for _, step in seen)
        }

    def is_same(self, a: MainContent, b: MainContent) -> bool:
        related, same_title = share_a_canonical(a.visit, b.visit), a.visit.title == b.visit.title
        if not (same_title or _may_have_two_titles(a, b, related)) or self._are_versions(a, b):
            return False
        is_second_address = same_title and (related or self._is_shown_again(a, b))
        if not (is_second_address or _differ_in_layout(a, b)) and self._plainly_differ(a, b):
            return False
        these, those = comparable_blocks(a, b)
        if self._are_equal(a, b, these, those):
            return True
        if is_second_address and only_notices(a, b, these, those):
            return True
        if _only_toolbars_differ(a, b, these, those):
            return True
        if _differ_in_layout(a, b):
            return self._only_layouts_differ(a, b, these, those)
        return self._only_teasers_differ(a, b, these, those)

    def _plainly_differ(self, a: MainContent, b: MainContent) -> bool:
        """A quick look at their first difference, which settles most pairs."""
        for block, this, that in zip(a.main, a.main_lines, b.main_lines, strict=False):
            if block.heading_level > 1 and not block.is_link:
                return False  # Teasers may follow.
            if this != that and not self._only_numbers_move(a.visit, b.visit, this, that):
                return not any(sign in this + that for sign in (OWN_URL, "://", "["))
        return False

    def _are_versions(self, a: MainContent, b: MainContent) -> bool:
        """Say whether they were asked for alike, and have two dates. An edit can be undone."""
        alike = parameter_names(a.visit) == parameter_names(b.visit)
        return alike and bool(a.dates and b.dates) and not self._are_equal(a, b, a.dates, b.dates)

    def _is_shown_again(self, a: MainContent, b: MainContent) -> bool:
        """Say whether the site marks one as a second address, and dates the two alike."""
        dated = ([x for x in (*own.template, *own.dates) if _is_dated(x.text)] for own in (a, b))
        is_marked = a.visit.noindex != b.visit.noindex or _differ_in_print(a, b)
        return is_marked and _same_paging(a.visit, b.visit) and self._are_equal(a, b, *dated)

    def differs_only_in_values(self, a: MainContent, b: MainContent, values: list[str]) -> bool:
        """Say whether each only names its own one of the two values."""
        pattern = "|".join(re.escape(v) for v in sorted(values, key=len, reverse=True))
        spelled = re.compile(pattern.replace("_", "[_ ]"))
        if spelled.sub(OWN_URL, a.visit.title) != spelled.sub(OWN_URL, b.visit.title):
            return False
        these, those = comparable_blocks(a, b, anywhere=True)
        return self._are_equal(a, b, these, those, respelled=partial(spelled.sub, OWN_URL))

    def _are_equal(
        self,
        a: MainContent,
        b: MainContent,
        these: list[Block],
        those: list[Block],
        *,
        respelled: Callable[[str], str] = str,
    ) -> bool:
        if len(these) != len(those):
            return False
        texts = ((x.text, y.text) for x, y in zip(these, those, strict=True) if x.text != y.text)
        return all(
            this == that or self._only_numbers_move(a.visit, b.visit, this, that)
            for this, that in (map(respelled, pair) for pair in texts)
        )

    def _only_numbers_move(self, a: Visit, b: Visit, this: str, that: str) -> bool:
        if max(len(this), len(that)) > THRESHOLDS.max_moving_characters:
            return False
        if are_ages((this, a), (that, b)):
            return True
        if (words := wording(this)) != wording(that):
            return False
        pairs = enumerate(zip(NUMBER.findall(this), NUMBER.findall(that), strict=False))
        return all(
            x == y or (words, rank) in self._counters or are_clocks((x, this, a), (y, that, b))
            for rank, (x, y) in pairs
        )

    def _only_layouts_differ(
        self, a: MainContent, b: MainContent, these: list[Block], those: list[Block]
    ) -> bool:
        """All that only one of them has must belong to its layout, and stand around the rest."""
        shared = {block.text for block in these} & {block.text for block in those}
        rests = []
        for own, blocks, other in ((a, these, b), (b, those, a)):
            inner = [n for n, block in enumerate(blocks) if block.text in shared]
            if not inner:
                return False
            rests.append([blocks[n].text for n in inner])
            for n, block in enumerate(blocks):
                within = inner[0] < n < inner[-1]
                if block.text not in shared and not self._is_layout(block, own, other, within):
                    return False
        is_repeated = self._reader.template.texts.is_repeated
        own_text = (x.text for x in these if x.text in shared and not is_repeated(x))
        return rests[0] == rests[1] and any(own_text)

    def _is_layout(self, block: Block, own: MainContent, other: MainContent, within: bool) -> bool:
        text, layout = block.text, self._reader.layout(own)
        if text in layout.constants or any(text == each.text for each in other.template):
            return True
        if within or shows_a_choice(text) or len(text) > THRESHOLDS.max_moving_characters:
            return False
        if outlines.AROUND_THE_CONTENT.search(block.path) and block not in own.main:
            return True
        shown = visible_text(without_clock(text, own.visit))
        if shown and (shown in other.visit.title or OWN_URL in shown.split()):
            return True
        if block not in own.main and block.is_link:
            return True
        # The few pages of a rare layout cannot show what it repeats.
        is_rare = layout.region is None and self._reader.layout(other).region is not None
        if not (is_rare or is_print(own.visit.canonical)) or IMAGE in text or has_digit(shown):
            return False
        return weight(shown) <= THRESHOLDS.max_label_bytes and _stands_apart(block, own, other)

    def _only_teasers_differ(
        self, a: MainContent, b: MainContent, these: list[Block], those: list[Block]
    ) -> bool:
        if own_address(a.visit)[0] != own_address(b.visit)[0] or a.heading != b.heading:
            return False
        shared = {block.text for block in these} & {block.text for block in those}
        rests = []
        for own, blocks in ((a, these), (b, those)):
            rest: list[Block] = []
            for section in sections(blocks):
                if not (rest and are_teasers(section, own, self._reader)):
                    if any(block.text not in shared for block in section):
                        return False
                    rest += section
            rests.append(rest)
        return self._are_equal(a, b, *rests)


def _only_toolbars_differ(
    a: MainContent, b: MainContent, these: list[Block], those: list[Block]
) -> bool:
    """Links above a text lead to its other views. Above a list, they would be its filters."""
    rests = []
    for own, blocks in ((a, these), (b, those)):
        above = {x.path for x in own.before if x.is_link and IMAGE not in x.text}
        rests.append([x.text for x in blocks if x.path not in above])
    return rests[0] == rests[1] and sort_of(a.main) == "text"


def _order_of_fetch(page: Visit) -> tuple[str, int]:
    return page.response.time if page.response else "", page.response_record


def _steps(a: MainContent, b: MainContent) -> Iterator[tuple[Counted, int]]:
    """Yield by how much each whole number rose. One that the URL names is what was asked for."""
    asked = {value_of(pair) for pair in own_address(b.visit)[1]}
    for this, that in zip(a.texts, b.texts, strict=False):
        if this == that or len(this) > THRESHOLDS.max_moving_characters or has_price(this):
            continue
        if (words := wording(this)) == wording(that):
            numbers = zip(NUMBER.findall(this), NUMBER.findall(that), strict=False)
            for rank, (x, y) in enumerate(numbers):
                if x != y:
                    whole = x.isdecimal() and y.isdecimal() and len(x + y) < 20
                    shown = y in visible_text(that) and y not in asked
                    yield (words, rank), int(y) - int(x) if whole and shown else 0


def share_a_canonical(a: Visit, b: Visit) -> bool:
    """Sites point later pages at the first too, so a page number spoils it."""
    homes = {visit.declared_canonical or visit.url_without_tracking for visit in (a, b)}
    return len(homes) == 1 and _same_paging(a, b)


def _same_paging(a: Visit, b: Visit) -> bool:
    return bool(is_paging(a.canonical)) == bool(is_paging(b.canonical))


def _differ_in_print(a: MainContent, b: MainContent) -> bool:
    return is_print(a.visit.canonical) != is_print(b.visit.canonical)


def _differ_in_layout(a: MainContent, b: MainContent) -> bool:
    return a.layout != b.layout or _differ_in_print(a, b)


def _is_dated(text: str) -> bool:
    return LINK not in text and bool(has_digit(text))


def _may_have_two_titles(a: MainContent, b: MainContent, related: bool) -> bool:
    """A layout words the title its own way. In one layout, the title may be all that differs."""
    short, long = sorted((a.visit.title, b.visit.title), key=len)
    named = bool(a.heading) and a.heading == b.heading
    if _differ_in_layout(a, b):
        return named or short in long
    # With a query, the title is as likely to name a variant as a category.
    return related and named and own_address(a.visit)[0] != own_address(b.visit)[0]


def _stands_apart(block: Block, own: MainContent, other: MainContent) -> bool:
    """Say whether it is outside the element that holds what the two pages share."""
    shared = {*other.texts}
    paths = [each.path for each in own.blocks if each.text in shared]
    container = common_path(paths[0][:-STEP], paths[-1][:-STEP]) if paths else ""
    return not block.path.startswith(container)
