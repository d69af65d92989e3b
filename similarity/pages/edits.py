"""What was edited on a site's pages between two crawls.

Whatever differs on most of the pages was not edited on each: it is a clock, a counter, a teaser or
the frame. Only the rest is compared, and where it stands in the markup does not count.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import median
from typing import NamedTuple

from filters.responses import FRAME, IMAGE, LINK, PLACE
from similarity.pages.contents import learn_site, outlines_of, spread
from similarity.pages.visits import Loader, Visit
from similarity.pages.volatile import ADDRESS, NUMBER, Volatile, weight, wording

_MOST_PAIRS, _MOST_CHARACTERS = 400, 20_000_000
_LEAST_PAIRS, _MOST_OF_THEM = 3, 0.7
_LEAST_REPEATS = 3
_MOST_LINES, _LONGEST_LINE = 200, 2000
_MOMENT = re.compile(r"[0-9]:[0-9]{2}:[0-9]{2}|[0-9]T[0-9]{2}:|(?=\w*[A-Za-z])\w{16}").search
_MAY_HOLD_A_MOMENT = re.compile("[0-9]").search
_PIECE = re.compile(f"{ADDRESS.pattern}|{NUMBER.pattern}")
_PRICE = re.compile(r"[$€£¥￥₹₽₩元円]|\b(?:USD|EUR|GBP|CNY|RMB|CHF|JPY|kr|zł)\b").search
_STAMP = re.compile(r"(?<=[?&])((?:v|ver|version|t|ts|_|cb)=)?[0-9a-f.]{6,}(?=[ &]|\Z)")


class Line(NamedTuple):
    place: str
    text: str  # Without what is volatile.
    written: str


class Edits:
    """It learns from `pairs`: the same URLs' pages, in the old crawl and in the new."""

    def __init__(
        self,
        crawls: tuple[list[Visit], list[Visit]],
        pairs: list[tuple[Visit, Visit]],
        load: Loader,
    ) -> None:
        self._load, self._repeated, self._loose = load, set[str](), set[str]()
        self._twins = [learn_site(pages, load)[1] for pages in crawls]
        self._found = Volatile()
        sample, size = [], 0
        for old, new in self.read_pairs(spread(pairs, _MOST_PAIRS)):
            sample.append((old, new))
            if (size := size + sum(len(line.written) for line in (*old, *new))) > _MOST_CHARACTERS:
                break
        self._learn(sample)

    def read(self, pages: Sequence[Visit]) -> Iterator[list[Line]]:
        """Yield each page's own lines."""
        for page, outline in zip(pages, outlines_of(list(pages), self._load), strict=True):
            for volatile in self._twins:
                outline = volatile.steadied(outline)
            rows, day = outline.split("\n")[1:], page.response.time[:8] if page.response else ""
            body = [row for row in rows if row[0] != FRAME] or rows
            lines = (Line(row[:PLACE], self._masked(row, day), row[PLACE:]) for row in body)
            yield [line for line in lines if line.text]

    def read_pairs(self, pairs: Sequence[tuple[Visit, Visit]]) -> Iterator[tuple[list[Line], ...]]:
        pages = self.read([page for pair in pairs for page in pair])
        return zip(pages, pages, strict=True)

    def _masked(self, row: str, day: str) -> str:
        place, text = row[:PLACE], row[PLACE:]
        for volatile in self._twins:
            text = volatile.masked(place, text)
        if "?" in text:
            text = ADDRESS.sub(lambda address: _STAMP.sub("", address[0]), text)
        if _MAY_HOLD_A_MOMENT(text):
            text = _PIECE.sub(lambda piece: _steady(piece[0], day), text)
        if place in self._loose and text in self._repeated:
            return ""
        return self._found.masked(place, text)

    def _learn(self, sample: list[tuple[list[Line], list[Line]]]) -> None:
        pages = Counter(t for old, new in sample for t in {line.text for line in (*old, *new)})
        repeated = {text for text, count in pages.items() if count >= _LEAST_REPEATS}
        found, having, worded = Volatile(), Counter[str](), Counter[tuple[str, str]]()
        ranks: defaultdict[tuple[str, str], Counter[int]] = defaultdict(Counter)
        addresses, shifting = Counter[str](), Counter[str]()
        shares: defaultdict[str, list[float]] = defaultdict(list)
        for old, new in sample:
            both = {line.text for line in old} & {line.text for line in new}
            own = sum(weight(text) for text in both if 2 * pages[text] <= max(2, len(sample)))
            before, after = _by_place(old), _by_place(new)
            for place in before.keys() | after.keys():
                having[place] += 1
                these, those = before.get(place, []), after.get(place, [])
                went, came = ([t for t in texts if t not in both] for texts in (these, those))
                worded.update({(place, wording(text)) for text in these})
                if not (went or came):
                    continue
                for words, rank in _changed_numbers(went, came):
                    ranks[place, words][rank] += 1
                if _bare(went) == _bare(came):
                    addresses[place] += 1
                elif [*map(wording, went)] != [*map(wording, came)] or len(went) > 1:
                    shifting[place] += any(text in repeated for text in (*went, *came))
                    if 2 * len(went + came) >= len(these + those):
                        shares[place].append(sum(map(weight, went or came)) / max(own, 1))

        # What outweighs the rest of its pages is their content, as on a list that is kept fresh.
        for place, own_shares in shares.items():
            if is_usual(len(own_shares), having[place]) and median(own_shares) <= 1:
                found.places.add(place)
        found.addresses = {p for p, count in addresses.items() if is_usual(count, having[p])}
        for (place, words), counts in ranks.items():
            own_ranks = {rank for rank, n in counts.items() if is_usual(n, worded[place, words])}
            if own_ranks and not _PRICE(words):
                found.numbers.setdefault(place, {})[words] = own_ranks
        self._found = found
        self._repeated = repeated
        self._loose = {
            place
            for place, count in shifting.items()
            if is_usual(count, having[place]) and 2 * having[place] > len(sample)
        }


def is_usual(count: int, among: int) -> bool:
    """Say whether a difference is on so many of the pages that it cannot be an edit of each."""
    return count >= max(_LEAST_PAIRS, _MOST_OF_THEM * among)


def _steady(piece: str, day: str) -> str:
    """Mask a time to the second, a long token, or the day on which the page was fetched."""
    if piece[0] in (LINK, IMAGE):
        return piece
    today = day and day[:4] in piece and day[6:].lstrip("0") in re.findall("[1-9][0-9]*", piece)
    return "#" if _MOMENT(piece) or (today and ":" in piece) else piece


def _by_place(lines: list[Line]) -> dict[str, list[str]]:
    texts: dict[str, list[str]] = {}
    for place, text, _ in lines:
        texts.setdefault(place, []).append(text)
    return texts


def _bare(texts: list[str]) -> list[str]:
    return [ADDRESS.sub("", text) for text in texts]


def _changed_numbers(went: list[str], came: list[str]) -> set[tuple[str, int]]:
    """Return the wording and the rank of each number that is all that changed in its line."""
    later = {wording(text): text for text in reversed(came)}
    return {
        (words, rank)
        for text in went
        if (other := later.get(words := wording(text)))
        for rank, (a, b) in enumerate(
            zip(NUMBER.findall(text), NUMBER.findall(other), strict=False)
        )
        if a != b
    }


def difference(old: list[Line], new: list[Line]) -> list[str]:
    """Return the lines that went, each after "- ", and those that came, after "+ "."""
    rows = []
    for sign, own, other in (("-", old, new), ("+", new, old)):
        left = Counter(line.text for line in other)
        for position, line in enumerate(own):
            left[line.text] -= 1
            if left[line.text] < 0:
                rows.append((position, sign != "-", sign, line.written))
    if not rows:  # They have only changed their order.
        moved = (
            (n, a, b) for n, (a, b) in enumerate(zip(old, new, strict=True)) if a.text != b.text
        )
        rows = [
            r for n, a, b in moved for r in ((n, False, "-", a.written), (n, True, "+", b.written))
        ]
    lines = [f"{sign} {_readable(text)}" for *_, sign, text in sorted(rows)[:_MOST_LINES]]
    return lines + ["…"] * (len(rows) > _MOST_LINES)


def _readable(text: str) -> str:
    text = ADDRESS.sub(lambda address: f" <{address[0][1:]}>", text).strip()
    return text if len(text) <= _LONGEST_LINE else text[:_LONGEST_LINE] + "…"
