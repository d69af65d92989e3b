"""Finds the edits that belong to a site and not to each of its pages, and lists each once.

Such an edit never changes a word of a page's own text. It is in the template, or it is a counter,
a list of teasers, a parameter of links or a field of data that moves on many pages.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from filters.outlines import LINK, visible_text
from similarity.changes import kinds
from similarity.changes.data import FEED_FIELDS
from similarity.changes.edits import Edit, Line, readable, shown_pair
from similarity.changes.kinds import SiteChange
from similarity.pages.content.addresses import split_address
from similarity.pages.content.blocks import (
    ADDRESS,
    NUMBER,
    has_digit,
    has_price,
    is_link,
    shows_a_choice,
    weight,
)


@dataclass(frozen=True)
class Thresholds:
    min_pages: int = 3  # On fewer, equal edits are chance.
    # With no other sign than that a value moves everywhere. On fewer, all may have been edited.
    min_pages_alone: int = 10
    usual: float = 0.7  # Of the pages that have such a line. With less, each had its own reason.
    max_label_bytes: int = 60  # A longer line with a number is a sentence.
    max_counters_on_a_page: int = 2  # More in one place are a table's figures.
    min_rising: float = 0.5  # Of a counter's edits. What mostly falls may be a stock.
    # Of the pages that had a count. With fewer going to one new count, they shared it by chance.
    min_following: float = 0.3
    min_share_for_a_row: float = 0.4  # Of the pages edited in a place. Rarer edits share a row.


LIMITS = Thresholds()
TEASERS = "teasers"  # The place of them all.

_WHOLE_NUMBER = re.compile(
    r"(?<![\w.,:/-])[0-9]{1,3}(?:[,.  ]?[0-9]{3}){0,3}(?![0-9%]|[.,:/-][0-9])"
)
_PLURAL = re.compile(r"(?<=#) ?([^\W\d]+?)(?:s|es|e|en|n|y|ies)?\b")
_WORD_OR_SIGN = re.compile(r"[A-Za-z0-9]+|[^A-Za-z0-9]")
_IS_RANDOM = re.compile(r"(?=.*[a-z])(?=.+[A-Z])[A-Za-z]{8,}|.*[0-9].*").fullmatch
_IS_A_FILE = re.compile(r"(?i)\.(?!html?\Z|php\Z|aspx?\Z|jsp\Z|cgi\Z)[a-z0-9]{2,5}\Z").search
_IS_MONEY = re.compile(r"(?i)price|amount|cost|价").search


class Group(NamedTuple):
    """Edits that stand or fall together."""

    what: str
    place: str
    label: str = ""


@dataclass
class _Seen:
    pages: set[Hashable] = field(default_factory=set)
    edits: dict[tuple[str, str], set[Hashable]] = field(default_factory=dict)  # With their pages.
    examples: dict[tuple[str, str], str] = field(default_factory=dict)
    values: Counter[tuple[str, str]] = field(default_factory=Counter)
    is_crowded: bool = False
    is_of_files: bool = True


class SiteWide:
    """Give it the edits of every page, and then ask about each."""

    def __init__(self) -> None:
        self._seen = defaultdict[Group, _Seen](_Seen)
        self._having = defaultdict[Group, set[Hashable]](set)
        self._counts = defaultdict[tuple[Group, str], set[Hashable]](set)  # By old text.
        self._accepted: dict[Group, bool] = {}

    def add_template(self, page: Hashable, url: str, edits: list[Edit]) -> None:
        for edit in edits:
            self._note(Group(kinds.TEMPLATE, edit.place), page, url, edit)

    def add(
        self, page: Hashable, url: str, lines: list[Line], edits: list[Edit], shape: str | None
    ) -> list[Group | None]:
        """Return each edit's group, or None if it is surely the page's own.

        `page` is equal for a page's aliases. `lines` are its old ones. Only data has a
        `shape`.
        """
        having = Counter[Group]()
        for line in lines:
            for own in _groups_of_line(line, shape):
                having[own] += 1
                self._having[own].add(page)
                if own.what == kinds.COUNTER:
                    self._counts[own, readable(line.text)].add(page)
        groups: list[Group | None] = []
        listed = _minor_link_lists(lines) if edits and shape is None else set()
        for edit in edits:
            beside = edit._replace(is_main=False) if edit.place in listed else edit
            group, values = _group_of_edit(beside, shape) or (None, ("", ""))
            groups.append(group)
            if group:
                seen = self._note(group, page, url, edit)
                self._having[group].add(page)
                seen.values[values] += 1
                seen.is_crowded |= having[group] > LIMITS.max_counters_on_a_page
                seen.is_of_files &= group.what == kinds.PARAMETER and _are_files(edit)
        return groups

    def is_site_wide(self, group: Group | None) -> bool:
        if group and group not in self._accepted:
            self._accepted[group] = self._accepts(group, self._seen[group])
        return bool(group and self._accepted[group])

    def changes(self, site: str) -> Iterator[SiteChange]:
        """Equal edits have a row of their own, and the others in their place share one."""
        for group, seen in self._seen.items():
            if not self.is_site_wide(group):
                continue
            what = kinds.TEMPLATE if group.what == _BESIDE else group.what
            ranked = sorted(seen.edits, key=lambda texts: -len(seen.edits[texts]))
            least = max(LIMITS.min_pages, LIMITS.min_share_for_a_row * len(seen.pages))
            common = [texts for texts in ranked if len(seen.edits[texts]) >= least]
            own_rows = common if group.what == kinds.TEMPLATE and group.place != TEASERS else []
            for some in filter(None, [*([texts] for texts in own_rows), ranked[len(own_rows) :]]):
                pages = len(set().union(*(seen.edits[texts] for texts in some)))
                yield SiteChange(site, what, *some[0], pages, len(some) > 1, seen.examples[some[0]])

    def _note(self, group: Group, page: Hashable, url: str, edit: Edit) -> _Seen:
        seen, texts = self._seen[group], shown_pair(edit)
        seen.pages.add(page)
        seen.edits.setdefault(texts, set()).add(page)
        seen.examples.setdefault(texts, url)
        return seen

    def _accepts(self, group: Group, seen: _Seen) -> bool:
        if group.what == kinds.TEMPLATE or group.place in FEED_FIELDS:
            return True
        pages = len(seen.pages)
        is_everywhere = is_usual(pages, len(self._having[group]))
        if group.what == kinds.PARAMETER:
            is_sure = seen.is_of_files or len(seen.values) == 1 or pages >= LIMITS.min_pages_alone
            return is_everywhere and is_sure
        if group.what != kinds.COUNTER:
            return is_everywhere
        rises = sum(count for (old, new), count in seen.values.items() if int(new) > int(old))
        only_rises = rises == seen.values.total() and not seen.is_crowded
        if only_rises and is_everywhere and pages >= LIMITS.min_pages_alone:
            return True  # Each page has its own, as with a count of views.
        # Each belongs to something that many pages show, as a member's count of posts does.
        shared = [
            own
            for (old, _), own in seen.edits.items()
            if len(own)
            >= max(LIMITS.min_pages, LIMITS.min_following * len(self._counts[group, old]))
        ]
        is_shared = len(shared) > 1 and len(set().union(*shared)) >= LIMITS.usual * pages
        return is_shared and rises >= LIMITS.min_rising * seen.values.total()


def is_usual(count: int, among: int) -> bool:
    """Say whether a difference is on so many of the pages that it cannot be an edit of each."""
    return count >= max(LIMITS.min_pages, LIMITS.usual * among)


_BESIDE = "beside"  # Links beside a page's text that the template did not claim, as teasers.


def _minor_link_lists(lines: list[Line]) -> set[str]:
    """Return the places of the lists that its text outweighs. On a list page, the links do."""
    sizes, counts, text = Counter[str](), Counter(line.place for line in lines), 0
    for line in lines:
        if is_link(line.text):
            sizes[line.place] += weight(line.text)
        else:
            text += weight(line.text)
    return {place for place in sizes if counts[place] > 1} if text > sizes.total() else set()


def _groups_of_line(line: Line, shape: str | None) -> Iterator[Group]:
    """Yield those in which an edit of it could be."""
    if shape is not None:
        yield Group(kinds.FIELD, line.place, shape)
        return
    if not line.is_main or is_link(line.text):
        yield Group(_BESIDE, line.place)
    if label := _label(line.text):
        yield _counter(line.place, label)
    for address in ADDRESS.findall(line.text) if "=" in line.text else ():
        pairs = split_address(address[1:])[1]
        yield from (Group(kinds.PARAMETER, "", pair.partition("=")[0]) for pair in pairs)


def _group_of_edit(edit: Edit, shape: str | None) -> tuple[Group, tuple[str, str]] | None:
    """Return it with the value that moved, before and after."""
    old, new = edit.old, edit.new
    if shape is not None:
        is_free = edit.place in FEED_FIELDS or _only_values_differ(edit)
        return (Group(kinds.FIELD, edit.place, shape), ("", "")) if is_free else None
    if (label := _label(old)) and label == _label(new) and _same_addresses(old, new):
        numbers = ([re.sub(r"\D", "", n) for n in _numbers(text)] for text in (old, new))
        if moved := [pair for pair in zip(*numbers, strict=False) if pair[0] != pair[1]]:
            return _counter(edit.place, label), moved[0]
    if parameter := _moved_parameter(old, new):
        return Group(kinds.PARAMETER, "", parameter[0]), parameter[1:]
    texts = [*filter(None, (old, new))]
    if not edit.is_main and all(is_link(text) and not shows_a_choice(text) for text in texts):
        return Group(_BESIDE, edit.place), ("", "")
    return None


def _same_addresses(old: str, new: str) -> bool:
    return ADDRESS.findall(old) == ADDRESS.findall(new)


def _counter(place: str, label: str) -> Group:
    """A bare number is known only by its place."""
    return Group(kinds.COUNTER, "" if any(map(str.isalpha, label)) else place, label)


def _numbers(text: str) -> list[str]:
    return _WHOLE_NUMBER.findall(visible_text(text))


def _label(text: str) -> str:
    """Return a short line without its counts, or "" if it has none."""
    if not has_digit(text) or weight(text) > LIMITS.max_label_bytes or has_price(text):
        return ""
    label, count = _WHOLE_NUMBER.subn("#", visible_text(text))
    return _PLURAL.sub(r"\1", label) if count else ""


def _moved_parameter(old: str, new: str) -> tuple[str, str, str] | None:
    """Return the names and values, if nothing but those of its addresses differ."""
    addresses = [ADDRESS.findall(text) for text in (old, new)]
    if ADDRESS.sub(LINK, old) != ADDRESS.sub(LINK, new):
        return None
    moved: set[tuple[str, str, str]] = set()
    for this, that in zip(*addresses, strict=True):
        (path, before), (other_path, after) = split_address(this[1:]), split_address(that[1:])
        pairs = [[pair.partition("=") for pair in own] for own in (before, after)]
        if path != other_path or [p[0] for p in pairs[0]] != [p[0] for p in pairs[1]]:
            return None
        moved.update((a[0], a[2], b[2]) for a, b in zip(*pairs, strict=True) if a != b)
    if not moved or not all(_IS_RANDOM(value) or not value for _, *own in moved for value in own):
        return None
    return min(moved)


def _are_files(edit: Edit) -> bool:
    """A file's parameter is a version or a signature, unless a script serves it."""
    moved = {*ADDRESS.findall(edit.new)} - {*ADDRESS.findall(edit.old)}
    return all(_IS_A_FILE(split_address(address[1:])[0]) for address in moved)


def _only_values_differ(edit: Edit) -> bool:
    """Say whether no word and no price differs, but only numbers, times and random tokens."""
    if not (edit.old and edit.new) or _IS_MONEY(edit.place) or has_price(edit.new):
        return False
    these, those = (_WORD_OR_SIGN.findall(NUMBER.sub("0", t)) for t in (edit.old, edit.new))
    return len(these) == len(those) and all(
        a == b or (_IS_RANDOM(a) and _IS_RANDOM(b)) for a, b in zip(these, those, strict=True)
    )
