"""Says which new page each old page has become, and how sure that is.

No score is enough by itself: a deleted page can be very like its neighbour. A pair is confident
when it is much closer than either of its pages is to any other.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol
from zlib import crc32

import numpy as np

from filters.compiling import Array
from filters.messages import gettext_noop
from similarity.changes.edits import shared_start
from similarity.migration.candidates import candidate_pairs
from similarity.migration.pages import Names, Page, names_of
from similarity.migration.vectors import VECTOR, Frequencies, cosine, vectors_of

SAME_FILE = gettext_noop("same body")
SAME_TEXT = gettext_noop("same or edited text")
SAME_TITLE = gettext_noop("same title")
SAME_SLUG = gettext_noop("same slug")
NOTHING_ALIKE = gettext_noop("no new page is like it")
ONLY_SIMILAR = gettext_noop("the best candidate is only similar")
HAS_A_RIVAL = gettext_noop("another page fits about as well")
OTHER_TEXT = gettext_noop("the best candidate has its name, but another text")


@dataclass(frozen=True)
class Thresholds:
    # At 0.5 the pair is twice as close as the next. Lower, near ties are decided by noise.
    confident: float = 0.5
    # How much of the distance each sign takes away when it is equal. None takes all, so that the
    # others can still decide between products that share a description.
    text: float = 0.95
    title: float = 0.9
    slug: float = 0.7
    similar_title: float = 0.7
    similar_address: float = 0.4
    # A product's review form can be nearer to its old text than its edited page is.
    other_kind: float = 2.0
    # With nothing else in common, a lower cosine may be that of two pages of a series.
    min_text_alone: float = 0.55
    # Two old pages with one title and this much of a new page's text are versions of it.
    min_text_of_versions: float = 0.8
    # Below it, the texts speak against an equal title, such as "Introduction".
    min_text_beside_a_name: float = 0.05
    # With this much text, most words of a title or a slug count as that name.
    min_text_beside_a_similar_name: float = 0.4
    min_similar_name: float = 0.6
    min_characters: int = 80  # A shorter text is a label, which many pages can have.


LIMITS = Thresholds()
MAX_SHOWN_CANDIDATES = 3
_TEXT_KEYS, _NAME_KEYS = 48, 12


class Store(Protocol):
    """Holds pieces of bytes outside memory. They count from 0."""

    def append(self, piece: bytes) -> int: ...
    def read(self, number: int) -> bytes: ...


class Match(NamedTuple):
    candidates: list[int]  # Positions among the new pages, the best first.
    confidence: float
    reason: str

    @property
    def is_confident(self) -> bool:
        return self.confidence >= LIMITS.confident


class _Pair(NamedTuple):
    distance: float
    old: int
    new: int
    text: float | None  # The cosines. This one is None unless both have a text.
    title: float
    address: float


def match_pages(
    old: Sequence[Page], new: Sequence[Page], texts: Callable[[], Iterator[str]], store: Store
) -> list[Match]:
    """`texts` yields the main text of each old page and then of each new. `store` is empty."""
    pages, names = [*old, *new], [*names_of(old), *names_of(new)]
    vectors = _Vectors(pages, names, texts, store)
    hidden = _unwanted_targets(pages, names, range(len(old), len(pages)))
    keys = [own[:0] if n in hidden else own for n, own in enumerate(vectors.keys)]
    by_old, by_new = defaultdict[int, list[_Pair]](list), defaultdict[int, list[_Pair]](list)
    candidates = candidate_pairs(keys[: len(old)], keys[len(old) :])
    for this, that in zip(candidates[:, 0], candidates[:, 1] + len(old), strict=True):
        if pages[this].file_type == pages[that].file_type:
            pair = vectors.compare(int(this), int(that))
            by_old[pair.old].append(pair)
            by_new[pair.new].append(pair)
    for pairs in (*by_old.values(), *by_new.values()):
        pairs.sort(key=lambda pair: pair.distance)
    matches = []
    for position in range(len(old)):
        if not (pairs := by_old.get(position, [])):
            matches.append(Match([], 0.0, NOTHING_ALIKE))
            continue
        confidence, reason = _judge(pairs, by_new[pairs[0].new], pages, names)
        best = [pair.new - len(old) for pair in pairs[:MAX_SHOWN_CANDIDATES]]
        matches.append(Match(best, round(confidence, 2), reason))
    return matches


class _Vectors:
    """Those of each page's text, title and address, and the keys by which it is found."""

    def __init__(
        self,
        pages: list[Page],
        names: list[Names],
        texts: Callable[[], Iterator[str]],
        store: Store,
    ) -> None:
        def long_texts() -> Iterator[str]:
            return (text * (len(text.encode()) >= LIMITS.min_characters) for text in texts())

        self._pages, self._names, self._store = pages, names, store
        self.keys: list[Array] = []
        fields = zip(
            Frequencies(long_texts(), sum(map(len, texts()))).vectors(long_texts(), _TEXT_KEYS),
            vectors_of([own.title for own in names], _NAME_KEYS),
            vectors_of([own.address for own in names], _NAME_KEYS),
            strict=True,
        )
        for page, own, parts in zip(pages, names, fields, strict=True):
            for vector, _ in parts:
                store.append(vector.tobytes())
            exact = [crc32(name.encode()) for name in (*own, page.file_digest) if name]
            keys = [keys ^ np.uint32(field) for field, (_, keys) in enumerate(parts)]
            self.keys.append(np.concatenate([*keys, np.array(exact, np.uint32)]))

    def compare(self, old: int, new: int) -> _Pair:
        these, those = self._read(old), self._read(new)
        text, title, address = map(cosine, these, those)
        first, second = self._names[old], self._names[new]
        if _same_file(self._pages[old], self._pages[new]):
            text = 1.0
        shares = (
            LIMITS.text * text,
            LIMITS.title if _same_title(first, second) else LIMITS.similar_title * title**2,
            LIMITS.slug * _same_slug(first, second),
            LIMITS.similar_address * address**2,
        )
        distance = (1 - shares[0]) * (1 - shares[1]) * (1 - shares[2]) * (1 - shares[3])
        if len({self._pages[old].kind, self._pages[new].kind} - {""}) > 1:
            distance = min(1.0, LIMITS.other_kind * distance)
        has_texts = len(these[0]) and len(those[0])
        return _Pair(distance, old, new, text if has_texts else None, title, address)

    def _read(self, page: int) -> list[Array]:
        return [np.frombuffer(self._store.read(3 * page + field), VECTOR) for field in range(3)]


def _unwanted_targets(pages: list[Page], names: list[Names], new: range) -> set[int]:
    """Return the pages that showed nothing, and the views of pages that are there themselves."""
    titles = {names[n].title for n in new if not pages[n].is_view} - {""}
    return {
        n
        for n in new
        if not pages[n].is_answered or (pages[n].is_view and names[n].title in titles)
    }


def _judge(
    own: list[_Pair], theirs: list[_Pair], pages: list[Page], names: list[Names]
) -> tuple[float, str]:
    """`own` are the old page's pairs, and `theirs` those of its best candidate."""
    best = own[0]
    # Several versions of one old page can all become one new page.
    rivals = own[1:2] + [
        pair
        for pair in theirs
        if pair.old != best.old and not _are_versions(best, pair, pages, names)
    ]
    nearest = min((pair.distance for pair in rivals), default=1.0)
    # One page may have taken another's name, while the text went elsewhere.
    has_lost_its_text = best.text is not None and any(
        (pair.text or 0) >= best.text + LIMITS.min_text_alone for pair in (*own, *rivals)
    )
    lead = 0.0 if has_lost_its_text else max(0.0, 1 - best.distance / nearest)
    reason = _ground(best, pages, names)
    if reason in (ONLY_SIMILAR, OTHER_TEXT):
        return min(lead, 1 - best.distance) * (LIMITS.confident - 0.01), reason
    return lead, reason if round(lead, 2) >= LIMITS.confident else HAS_A_RIVAL


def _are_versions(pair: _Pair, other: _Pair, pages: list[Page], names: list[Names]) -> bool:
    """Say whether the old pages of both are the new page, by their texts or as its views."""
    if _same_file(pages[pair.old], pages[other.old]):
        return True
    if not names[pair.old].title or names[pair.old].title != names[other.old].title:
        return False
    is_original = pages[other.old].is_view and not pages[pair.old].is_view
    return is_original or (pair.text or 0) >= LIMITS.min_text_of_versions


def _ground(pair: _Pair, pages: list[Page], names: list[Names]) -> str:
    """Return what shows that they are one page, or why nothing does."""
    first, second = names[pair.old], names[pair.new]
    if _same_file(pages[pair.old], pages[pair.new]):
        return SAME_FILE
    title, slug = _same_title(first, second), _same_slug(first, second)
    if not (title or slug) and _are_of_a_series(first.title, second.title):
        return ONLY_SIMILAR
    if pair.text is not None:
        is_named_alike = max(pair.title, pair.address) >= LIMITS.min_similar_name or title or slug
        least = LIMITS.min_text_beside_a_similar_name if is_named_alike else LIMITS.min_text_alone
        if pair.text >= least:
            return SAME_TEXT
        if title != slug and pair.text < LIMITS.min_text_beside_a_name:
            return OTHER_TEXT
    return SAME_TITLE if title else SAME_SLUG if slug else ONLY_SIMILAR


def _same_file(first: Page, second: Page) -> bool:
    return bool(first.file_digest) and first.file_digest == second.file_digest


def _same_title(first: Names, second: Names) -> bool:
    pairs = (first.own_title, second.own_title), (first.own_heading, second.own_heading)
    return any(this and this == that for this, that in pairs)


def _same_slug(first: Names, second: Names) -> bool:
    """A new site often makes its slugs from the titles."""
    pairs = (
        (first.own_slug, second.own_slug),
        (first.own_title, second.own_slug),
        (first.own_slug, second.own_title),
    )
    return any(this and this == that for this, that in pairs)


def _are_of_a_series(first: str, second: str) -> bool:
    """Say whether a few words were swapped for others, as in "Red mug" and "Blue mug"."""
    these, those = first.split(), second.split()
    start = shared_start(these, those)
    shared = start + shared_start(these[start:][::-1], those[start:][::-1])
    return shared < min(len(these), len(those)) and 2 * shared >= max(len(these), len(those))
