"""Learns what changes from one fetch of a site's page to the next, from twins of one page."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Container
from dataclasses import dataclass, field
from statistics import median

from filters.responses import IMAGE, LINK, PLACE

_DAY = r"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]{0,6},? )?"
_MONTH = r"(?:(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6} )?"
# A number, a date with its time, or a token with a digit in it.
NUMBER = re.compile(
    rf"(?<![A-Za-z0-9_]){_DAY}{_MONTH}[A-Za-z_]*+[0-9][A-Za-z0-9_]*+"
    rf"(?:[-:./,+ 年月日时時分]++{_MONTH}[0-9][A-Za-z0-9_]*+)*+"
)
ADDRESS = re.compile(f"[{LINK}{IMAGE}][^ \n]*")
_PAIR = re.compile(r"(?<=[?&;])([^?&;= \n]++)=([^?&; \n]*+)")
_CLOCK_OR_TOKEN = re.compile(r"[0-9]:[0-9]{2}|\w{8}")
_DATE = re.compile(r"20[0-9]{2}[-/.年][0-9]|[0-9][-/.]20[0-9]{2}|[a-z] (?:[0-9]{1,2}, )?20[0-9]{2}")
_MIN_PAGES, _MIN_SHARE = 2, 0.1

Blocks = dict[str, list[str]]  # The texts at each place.


def wording(text: str) -> str:
    return NUMBER.sub("#", text)


def weight(text: str) -> int:
    return len(ADDRESS.sub("", text).encode())


@dataclass
class Volatile:
    places: set[str] = field(default_factory=set)  # All that stands there is, as teasers are.
    addresses: set[str] = field(default_factory=set)  # Places where only the addresses are.
    numbers: dict[str, dict[str, set[int]]] = field(default_factory=dict)  # By place and wording.
    parameters: set[str] = field(default_factory=set)  # Those of links whose values are.

    def mask_session_tokens(self, outline: str) -> str:
        if not self.parameters:
            return outline
        return _PAIR.sub(lambda p: f"{p[1]}=0" if p[1] in self.parameters else p[0], outline)

    def masked(self, place: str, text: str) -> str:
        if place in self.places:
            return ""
        if place in self.addresses:
            text = ADDRESS.sub("", text)
        if ranks := self.numbers.get(place, {}).get(wording(text)):
            count = iter(range(len(text)))
            return NUMBER.sub(lambda number: "#" if next(count) in ranks else number[0], text)
        return text


def learn_volatile(twins: list[tuple[str, str]], frame: Container[str]) -> Volatile:
    """`twins` has two outlines of each of some pages. `frame` has lines, as their wording."""
    found = Volatile(parameters=_parameters(twins))
    pairs = [
        (_blocks(found.mask_session_tokens(a)), _blocks(found.mask_session_tokens(b)))
        for a, b in twins
    ]
    having = Counter(place for a, b in pairs for place in a.keys() | b.keys())
    numbers: defaultdict[tuple[str, str], list[dict[int, str]]] = defaultdict(list)
    addresses = Counter[str]()
    changing: defaultdict[str, list[float]] = defaultdict(list)
    for a, b in pairs:
        differing = [place for place in a.keys() | b.keys() if a.get(place) != b.get(place)]
        if 2 * len(differing) > len(a) + 4:  # They are two pages after all.
            continue
        steady = (p + t for p, texts in a.items() if p not in differing for t in texts)
        own = sum(weight(line[PLACE:]) for line in steady if wording(line) not in frame)
        for place in differing:
            these, those = a.get(place, []), b.get(place, [])
            if _alike(these, those, wording):
                for this, that in zip(these, those, strict=True):
                    # Twins share their day, but a date beside a clock changes too.
                    both = enumerate(zip(NUMBER.findall(this), NUMBER.findall(that), strict=True))
                    changes = {rank: x for rank, (x, y) in both if x != y or _DATE.search(x)}
                    if this != that:
                        numbers[place, wording(this)].append(changes)
            elif _alike(these, those, lambda text: ADDRESS.sub("", text)):
                addresses[place] += 1
            elif 2 * len({*these} & {*those}) <= max(len(these), len(those)):
                changing[place].append(sum(map(weight, these or those)) / max(own, 1))

    def often(place: str, count: int) -> bool:
        return count >= max(_MIN_PAGES, _MIN_SHARE * having[place])

    # What outweighs the rest of most pages is their content, as on a list that is kept fresh.
    found.places = {p for p, own in changing.items() if often(p, len(own)) and median(own) <= 1}
    found.addresses = {
        place
        for place, count in addresses.items()
        if often(place, count) and 2 * having[place] > len(pairs)
    }
    for (place, words), seen in numbers.items():
        ranks = {rank for changes in seen for rank in changes}
        if not often(place, len(seen)):
            ranks = {rank for changes in seen for rank, x in changes.items() if _is_clock(x)}
        if ranks:
            found.numbers.setdefault(place, {})[words] = ranks
    return found


def _is_clock(number: str) -> bool:
    return bool(_CLOCK_OR_TOKEN.search(number)) and not number.isdecimal()


def _alike(these: list[str], those: list[str], by: Callable[[str], str]) -> bool:
    return list(map(by, these)) == list(map(by, those))


def _blocks(outline: str) -> Blocks:
    blocks: Blocks = {}
    for line in outline.split("\n")[1:]:
        blocks.setdefault(line[:PLACE], []).append(line[PLACE:])
    return blocks


def _parameters(twins: list[tuple[str, str]]) -> set[str]:
    """Return those that hold one token throughout a page, and another in its twin."""
    pages = Counter[str]()
    for outlines in twins:
        a, b = (
            {pair for pair in _PAIR.findall(outline) if len(pair[1]) >= 8} for outline in outlines
        )
        names = [Counter(name for name, _ in pairs) for pairs in (a, b)]
        pages.update({name for name, _ in a - b if names[0][name] == names[1][name] == 1})
    least = max(_MIN_PAGES, _MIN_SHARE * len(twins))
    return {name for name, count in pages.items() if count >= least}
