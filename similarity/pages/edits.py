"""What was edited on a site's pages between two crawls.

Whatever differs on most of the pages was not edited on each: it is a clock, a counter, a teaser or
the frame. Only the rest is compared, and where it stands in the markup does not count.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, zip_longest
from statistics import median
from typing import NamedTuple

from filters.outlines import HIDDEN_WORD, IMAGE, INDENT, LINE_BREAK, LINK, LINK_END
from filters.tokens import TOKEN
from similarity.pages.blocks import ADDRESS, NUMBER, weight, wording
from similarity.pages.main_content import ContentReader, spread
from similarity.pages.visits import Loader, Visit
from similarity.pages.volatile import Volatile, place_of

_MAX_PAIRS, _MAX_CHARACTERS = 400, 20_000_000
_MIN_PAIRS, _MAX_OF_THEM = 3, 0.7
_MIN_REPEATS = 3
_MAX_LINES, _LONGEST_LINE, _CONTEXT = 200, 2000, 100
_MOMENT = re.compile(rf"[0-9]:[0-9]{{2}}:[0-9]{{2}}|[0-9]T[0-9]{{2}}:|{TOKEN.pattern}").search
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
        self._repeated, self._loose = set[str](), set[str]()
        self._reader = ContentReader(crawls[0], load, crawls[1])
        self._found, self._frame = Volatile(), set[str]()
        sample, size = [], 0
        for old, new in self.read_pairs(spread(pairs, _MAX_PAIRS)):
            sample.append((old, new))
            if (size := size + sum(len(line.written) for line in (*old, *new))) > _MAX_CHARACTERS:
                break
        seen = _Differences(sample)
        self._found, self._frame = seen.volatile(), seen.frame()
        self._loose, self._repeated = seen.loose_places(), seen.repeated

    def read(self, pages: Sequence[Visit]) -> Iterator[list[Line]]:
        """Yield each page's own lines."""
        for page in pages:
            day = page.response.time[:8] if page.response else ""
            places = ((place_of(path), text) for path, text in self._reader.read(page).blocks)
            lines = (Line(place, self._masked(place, text, day), text) for place, text in places)
            yield [line for line in lines if line.text]

    def read_pairs(self, pairs: Sequence[tuple[Visit, Visit]]) -> Iterator[tuple[list[Line], ...]]:
        pages = self.read([page for pair in pairs for page in pair])
        return zip(pages, pages, strict=True)

    def _masked(self, place: str, text: str, day: str) -> str:
        if "?" in text:
            text = ADDRESS.sub(lambda address: _STAMP.sub("", address[0]), text)
        if _MAY_HOLD_A_MOMENT(text):
            text = _PIECE.sub(lambda piece: _steady(piece[0], day), text)
        if place in self._loose and text in self._repeated:
            return ""
        text = self._found.masked(place, text)
        return "" if self._frame and ADDRESS.sub("", text) in self._frame else text


class _Differences:
    """Counts, over some pairs of pages, where they differ and how."""

    def __init__(self, sample: list[tuple[list[Line], list[Line]]]) -> None:
        self._size = len(sample)
        self._pages = Counter(t for old, new in sample for t in {line.text for line in old + new})
        self.repeated = {text for text, count in self._pages.items() if count >= _MIN_REPEATS}
        self._having, self._addresses, self._shifting = (Counter[str]() for _ in range(3))
        self._edited, self._worded = Counter[str](), Counter[tuple[str, str]]()
        self._ranks: defaultdict[tuple[str, str], Counter[int]] = defaultdict(Counter)
        self._shares: defaultdict[str, list[float]] = defaultdict(list)
        for old, new in sample:
            self._add(old, new)

    def _add(self, old: list[Line], new: list[Line]) -> None:
        both = {line.text for line in old} & {line.text for line in new}
        own = sum(weight(text) for text in both if 2 * self._pages[text] <= max(2, self._size))
        self._edited.update(
            {*_bare(line.text for line in old)} ^ {*_bare(line.text for line in new)}
        )
        before, after = _by_place(old), _by_place(new)
        for place in before.keys() | after.keys():
            these, those = before.get(place, []), after.get(place, [])
            self._having[place] += 1
            self._worded.update({(place, wording(text)) for text in these})
            went, came = ([text for text in texts if text not in both] for texts in (these, those))
            if not (went or came):
                continue
            for words, rank in _changed_numbers(went, came):
                self._ranks[place, words][rank] += 1
            if _bare(went) == _bare(came):
                self._addresses[place] += 1
            elif [*map(wording, went)] != [*map(wording, came)] or len(went) > 1:
                self._shifting[place] += any(text in self.repeated for text in went + came)
                if 2 * len(went + came) >= len(these + those):
                    self._shares[place].append(sum(map(weight, went or came)) / max(own, 1))

    def volatile(self) -> Volatile:
        found, having = Volatile(), self._having
        # What outweighs the rest of its pages is their content, as on a list that is kept fresh.
        for place, shares in self._shares.items():
            if is_usual(len(shares), having[place]) and median(shares) <= 1:
                found.places.add(place)
        found.addresses = {p for p, count in self._addresses.items() if is_usual(count, having[p])}
        for (place, words), counts in self._ranks.items():
            among = self._worded[place, words]
            if is_usual(max(counts.values()), among) and not _PRICE(words):
                ranks = {rank for rank, count in counts.items() if 3 * count >= among}
                found.numbers.setdefault(place, {})[words] = ranks
        return found

    def loose_places(self) -> set[str]:
        """Those in which texts that many pages have come and go, as teasers from a few do."""
        return {
            place
            for place, count in self._shifting.items()
            if is_usual(count, self._having[place]) and 2 * self._having[place] > self._size
        }

    def frame(self) -> set[str]:
        """The texts, without their addresses, that nearly all pages have lost or gained."""
        usual = (text for text, count in self._edited.items() if is_usual(count, self._size))
        return {text for text in usual if text.strip() and not _PRICE(text)}


def is_usual(count: int, among: int) -> bool:
    """Say whether a difference is on so many of the pages that it cannot be an edit of each."""
    return count >= max(_MIN_PAIRS, _MAX_OF_THEM * among)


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


def _bare(texts: Iterable[str]) -> list[str]:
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
    went, came = _lacking(old, new), _lacking(new, old)
    if not (went or came):  # They have only changed their order.
        moved = [(a.written, b.written) for a, b in zip(old, new, strict=True) if a.text != b.text]
        went, came = [a for a, _ in moved], [b for _, b in moved]
    lines = []
    for pair in islice(zip_longest(went, came, fillvalue=""), _MAX_LINES // 2):
        texts = [*map(_readable, pair)]
        # A long line is shown from just before where it differs.
        start = max(0, _shared(*texts) - _CONTEXT)
        end = max(0, _shared(*(text[start:][::-1] for text in texts)) - _CONTEXT)
        for sign, text in zip("-+", texts, strict=True):
            shown = text[start : len(text) - end][:_LONGEST_LINE]
            cut = "…" * (start + len(shown) < len(text))
            lines += [f"{sign} {'…' * bool(start)}{shown}{cut}"] if text else []
    return lines + ["…"] * (max(len(went), len(came)) > _MAX_LINES // 2)


def _readable(text: str) -> str:
    text = HIDDEN_WORD.sub(lambda word: f" <{word[0][1:].strip()}> ", text).replace("<> ", "")
    return " ".join(
        text.translate({ord(LINK_END): "", ord(LINE_BREAK): " ", ord(INDENT): " "}).split()
    )


def _shared(a: str, b: str) -> int:
    """Return how many characters they start with alike."""
    differing = (n for n, (x, y) in enumerate(zip(a, b, strict=False)) if x != y)
    return next(differing, min(len(a), len(b)))


def _lacking(own: list[Line], other: list[Line]) -> list[str]:
    left, lacking = Counter(line.text for line in other), []
    for line in own:
        left[line.text] -= 1
        if left[line.text] < 0:
            lacking.append(line.written)
    return lacking
