"""Learns what changes from one fetch of a site's page to the next, from twins of one page."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from statistics import median

from filters.caches import per_text
from similarity.pages.content.blocks import ADDRESS, NUMBER, Block, weight, wording

_PAIR = re.compile(r"(?<=[?&;])([^?&;= \n]++)=([^?&; \n]*+)")
_CLOCK_OR_TOKEN = re.compile(r"[0-9]:[0-9]{2}|\w{8}")
_DATE = re.compile(r"20[0-9]{2}[-/.年][0-9]|[0-9][-/.]20[0-9]{2}|[a-z] (?:[0-9]{1,2}, )?20[0-9]{2}")
_MIN_PAGES, _MIN_SHARE = 2, 0.1

_RANK_OF_AN_ITEM = re.compile("(?<=[a-flpr]...)[0-9]")

Twins = tuple[list[Block], list[Block]]


@dataclass
class Volatile:
    places: set[str] = field(default_factory=set)  # All that stands there is, as teasers are.
    addresses: set[str] = field(default_factory=set)  # Places where only the addresses are.
    numbers: dict[str, dict[str, set[int]]] = field(default_factory=dict)  # By place and wording.
    parameters: set[str] = field(default_factory=set)  # Those of links whose values are.

    def __bool__(self) -> bool:
        return bool(self.places or self.addresses or self.numbers or self.parameters)

    def may_mask(self, path: str) -> bool:
        place = place_of(path)
        in_place = place in self.places or place in self.addresses or place in self.numbers
        return in_place or bool(self.parameters)

    def mask_session_tokens(self, text: str) -> str:
        if not self.parameters:
            return text
        return _PAIR.sub(lambda p: f"{p[1]}=0" if p[1] in self.parameters else p[0], text)

    def masked(self, place: str, text: str) -> str:
        text = self.mask_session_tokens(text)
        if place in self.places:
            return ""
        if place in self.addresses:
            text = ADDRESS.sub("", text)
        if place in self.numbers and (ranks := self.numbers[place].get(wording(text))):
            count = iter(range(len(text)))
            return NUMBER.sub(lambda number: "#" if next(count) in ranks else number[0], text)
        return text


def learn_volatile(twins: list[Twins], is_repeated: Callable[[Block], bool]) -> Volatile:
    """`twins` has two fetches of each of some pages. A repeated text is not a page's own."""
    found = Volatile(parameters=_parameters(twins))
    pairs = [(_by_place(a, found), _by_place(b, found)) for a, b in twins]
    having = Counter(place for a, b in pairs for place in a.keys() | b.keys())
    numbers: defaultdict[tuple[str, str], list[dict[int, str]]] = defaultdict(list)
    addresses = Counter[str]()
    changing: defaultdict[str, list[float]] = defaultdict(list)
    for (blocks, _), (a, b) in zip(twins, pairs, strict=True):
        differing = [place for place in a.keys() | b.keys() if a.get(place) != b.get(place)]
        if 2 * len(differing) > len(a) + 4:  # They are two pages after all.
            continue
        steady = (block for block in blocks if place_of(block.path) not in differing)
        masked = (block.with_text(found.mask_session_tokens(block.text)) for block in steady)
        own = sum(block.weight for block in masked if not is_repeated(block)) if differing else 0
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


@per_text
def place_of(path: str) -> str:
    """Paragraphs and list items vary in number, so their rank is no part of a place."""
    return _RANK_OF_AN_ITEM.sub("", path)


def _by_place(blocks: list[Block], volatile: Volatile) -> dict[str, list[str]]:
    texts: dict[str, list[str]] = {}
    for block in blocks:
        texts.setdefault(place_of(block.path), []).append(volatile.mask_session_tokens(block.text))
    return texts


def _parameters(twins: list[Twins]) -> set[str]:
    """Return those that hold one token throughout a page, and another in its twin."""
    pages = Counter[str]()
    for fetches in twins:
        texts = ("\n".join([b.text for b in blocks if "=" in b.text]) for blocks in fetches)
        a, b = ({pair for pair in _PAIR.findall(text) if len(pair[1]) >= 8} for text in texts)
        names = [Counter(name for name, _ in pairs) for pairs in (a, b)]
        pages.update({name for name, _ in a - b if names[0][name] == names[1][name] == 1})
    least = max(_MIN_PAGES, _MIN_SHARE * len(twins))
    return {name for name, count in pages.items() if count >= least}
