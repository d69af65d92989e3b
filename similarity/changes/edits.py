"""Lines up two versions of a page, and words what differs."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import takewhile, zip_longest
from operator import eq
from typing import NamedTuple
from urllib.parse import unquote

from filters.outlines import HIDDEN_WORD, INDENT, LINE_BREAK, LINK_END
from similarity.pages.content.blocks import ADDRESS, wording
from similarity.pages.content.clocks import without_ages

MAX_SHOWN_EDITS, MAX_SHOWN_CHARACTERS, CONTEXT_CHARACTERS = 100, 2000, 100
MAX_ALIGNED_PAIRS = 250_000  # Of lines. Beyond it, lining them up would take seconds.
_ESCAPES = re.compile("(?i)(?:%[89a-f][0-9a-f])+")
_UNSHOWN = {ord(LINK_END): "", ord(LINE_BREAK): " ", ord(INDENT): " "}
_LAYOUT = {ord(LINE_BREAK): "⏎", ord(INDENT): "·"}  # For lines that differ in nothing else.


class Line(NamedTuple):
    place: str  # Its spot in the markup, or its field in the data.
    text: str
    is_main: bool = True  # It is in the main region.


class Edit(NamedTuple):
    """A line that came has no `old`, and one that went has no `new`."""

    place: str
    old: str
    new: str
    is_main: bool


def edits_between(old: Sequence[Line], new: Sequence[Line]) -> list[Edit]:
    """Where a line stands in the markup does not count, but the order of the lines does."""
    edits = []
    for before, after in _aligned(old, new):
        these, those = before.text if before else "", after.text if after else ""
        if these != those and (line := after or before):
            is_main = any(each and each.is_main for each in (before, after))
            edits.append(Edit(line.place, these, those, is_main))
    return edits


def _aligned(old: Sequence[Line], new: Sequence[Line]) -> Iterator[tuple[Line | None, Line | None]]:
    """Pair the lines that are equal first, and of the rest those that are worded alike."""
    start = shared_start([line.text for line in old], [line.text for line in new])
    old, new = old[start:], new[start:]
    end = shared_start([line.text for line in old[::-1]], [line.text for line in new[::-1]])
    old, new = old[: len(old) - end], new[: len(new) - end]
    shapes = [[_shape(line.text) for line in lines] for lines in (old, new)]
    if shapes[0] == shapes[1]:
        yield from zip(old, new, strict=True)
    elif len(old) * len(new) > MAX_ALIGNED_PAIRS:
        went, came = _lacking(old, new), _lacking(new, old)
        yield from zip_longest(went, came) if went or came else zip(old, new, strict=True)
    else:
        for these, those in _unequal_runs([[x.text for x in own] for own in (old, new)]):
            before, after = old[these], new[those]
            yield from _paired_by_shape(before, after, [shapes[0][these], shapes[1][those]])


def _unequal_runs(texts: list[list[str]]) -> Iterator[tuple[slice, slice]]:
    for tag, a, b, c, d in SequenceMatcher(None, texts[0], texts[1], autojunk=False).get_opcodes():
        if tag != "equal":
            yield slice(a, b), slice(c, d)


def _paired_by_shape(
    old: Sequence[Line], new: Sequence[Line], shapes: list[list[str]]
) -> Iterator[tuple[Line | None, Line | None]]:
    for _, a, b, c, d in SequenceMatcher(None, shapes[0], shapes[1], autojunk=False).get_opcodes():
        yield from zip_longest(old[a:b], new[c:d])


def _shape(text: str) -> str:
    return wording(without_ages(ADDRESS.sub("", text)))


def _lacking(own: Sequence[Line], other: Sequence[Line]) -> list[Line]:
    left, lacking = Counter(line.text for line in other), []
    for line in own:
        left[line.text] -= 1
        if left[line.text] < 0:
            lacking.append(line)
    return lacking


def shared_start(first: Iterable[object], second: Iterable[object]) -> int:
    return sum(takewhile(bool, map(eq, first, second)))


def diff_lines(edits: Sequence[Edit]) -> tuple[str, ...]:
    """Return the lines that went, each after "- ", and those that came, after "+ "."""
    lines = (
        f"{sign} {text}"
        for edit in edits[:MAX_SHOWN_EDITS]
        for sign, text in zip("-+", shown_pair(edit), strict=True)
        if text
    )
    return *lines, *["…"] * (len(edits) > MAX_SHOWN_EDITS)


def shown_pair(edit: Edit) -> tuple[str, str]:
    """A long line is shown from just before where it differs."""
    texts = readable(edit.old), readable(edit.new)
    if texts[0] == texts[1]:
        texts = readable(edit.old.translate(_LAYOUT)), readable(edit.new.translate(_LAYOUT))
    start = max(0, shared_start(*texts) - CONTEXT_CHARACTERS)
    end = max(0, shared_start(*(text[start:][::-1] for text in texts)) - CONTEXT_CHARACTERS)

    def excerpt(text: str) -> str:
        shown = text[start : len(text) - end][:MAX_SHOWN_CHARACTERS]
        return text and "…" * bool(start) + shown + "…" * (start + len(shown) < len(text))

    return excerpt(texts[0]), excerpt(texts[1])


def readable(text: str) -> str:
    """Addresses and the state of fields stand in angle brackets."""
    text = HIDDEN_WORD.sub(
        lambda word: f" <{readable_address(word[0][1:].strip())}> ", text
    ).replace("<> ", "")
    return " ".join(text.translate(_UNSHOWN).split())


def readable_address(address: str) -> str:
    """Spell out its letters of other scripts, such as Chinese."""

    def decoded(escapes: re.Match[str]) -> str:
        text = unquote(escapes[0])
        return text if text.isalnum() else escapes[0]

    return _ESCAPES.sub(decoded, address)
