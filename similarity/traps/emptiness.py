"""Tells which pages of a calendar or a list say nothing that the others do not."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cached_property
from urllib.parse import unquote

from filters.outlines import visible_text
from similarity.pages.content.blocks import ADDRESS, is_link
from similarity.pages.content.main_content import ContentReader, spread
from similarity.pages.forms import is_paging, origin_of, path_of, without_noise
from similarity.pages.kinds import CONTENT, MISSING
from similarity.pages.visits import Loader, Visit
from similarity.urls.segments import MONTH

NOT_FOUND = "not found"
_DATE_WORDS = re.compile(
    rf"(?<![A-Za-z0-9])(?:[0-9]{{1,2}}|[12][0-9]{{3}})(?:st|nd|rd|th)?(?![A-Za-z0-9])"
    rf"|\b(?:{MONTH}|(?i:(?:mon|tue|wed|thu|fri|sat|sun)(?:[a-z]{{0,3}}day)?))\b"
)
_DATED = re.compile(r"[12][0-9]{3}(?:[-/_.&]|[01][0-9]|\Z)").search
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\d_]+")
_MIN_OWN_PHRASES = 8  # A month's name, in the heading and in a sentence, makes fewer.
_NUMBER = re.compile("[0-9]{1,7}")
_NEAR, _MIN_REPEATS, _MAX_SAMPLED_PAGES = 10, 3, 400


class Sayings:
    """What each fetched page says, apart from its own date or number and from the template."""

    def __init__(
        self,
        visits: Mapping[int, Visit],
        load: Loader,
        reader_of: Callable[[Visit], ContentReader | None],
    ) -> None:
        self._visits, self._load, self._reader_of = visits, load, reader_of
        self._pages: dict[str, list[Visit]] = {}
        self._learned: dict[str, tuple[ContentReader, set[str]]] = {}
        for visit in visits.values():
            if visit.outline and visit.is_page:
                visit.url_without_tracking = without_noise(visit.canonical)
                self._pages.setdefault(origin_of(visit.url_without_tracking), []).append(visit)

    def of(self, members: Sequence[tuple[int, int]], dated: bool) -> dict[int, Hashable]:
        """`members` are numbers with positions. One of which nothing is known is left out."""
        said: dict[int, Hashable] = {}
        for number, position in members:
            if (visit := self._visits.get(position)) and (response := visit.response):
                if visit.kind == MISSING:
                    said[position] = NOT_FOUND
                elif visit.is_page and visit.outline and not _may_hide_a_page(visit):
                    said[position] = self._text_of(visit, None if dated else number)
                elif visit.is_page and response.digest and not dated:
                    said[position] = response.digest
        return said

    def own_pages(self, members: Sequence[int]) -> set[int]:
        """Return a URL for each content page that says what no other does, and has no other URL."""
        inside, firsts = set(members), dict[Hashable, int]()
        pages = [n for n in members if n in self._visits and _is_content(self._visits[n])]
        for position in sorted(pages, key=lambda n: len(self._visits[n].canonical)):
            firsts.setdefault(_identity(self._visits[position]), position)
        own = [n for key, n in firsts.items() if inside.issuperset(self._having[key])]
        sample = spread([*firsts.values()], _MAX_SAMPLED_PAGES)
        counts = Counter(phrase for n in sample for phrase in self._phrases(self._visits[n]))

        def says_its_own(visit: Visit) -> bool:
            rare = sum(counts[phrase] < _MIN_REPEATS for phrase in self._phrases(visit))
            return rare >= (_MIN_OWN_PHRASES if visit.content else 1)

        return {position for position in own if says_its_own(self._visits[position])}

    @cached_property
    def _having(self) -> dict[Hashable, list[int]]:
        having = defaultdict[Hashable, list[int]](list)
        for position, visit in self._visits.items():
            if visit.is_page:
                having[_identity(visit)].append(position)
        return having

    def _phrases(self, visit: Visit) -> set[tuple[str, ...]]:
        """Return its runs of three words, without numbers, dates and the words of its URL."""
        text = visit.title
        if visit.content and visit.outline:
            content = self._site(origin_of(visit.url_without_tracking))[0].read(visit)
            text = " ".join(visible_text(t) for _, t in content.main if not is_link(t))
        asked = set(_WORD.findall(unquote(visit.canonical).lower().partition("?")[2]))
        words = [w for w in _WORD.findall(_DATE_WORDS.sub("", text).lower()) if w not in asked]
        return {tuple(words[n : n + 3]) for n in range(max(1, len(words) - 2))} - {()}

    def _text_of(self, visit: Visit, page: int | None) -> Hashable:
        reader, teasers = self._site(origin_of(visit.url_without_tracking))
        texts: list[str] = []
        content = reader.read(visit)
        # An archive lists what other lists have too, so in the main region that counts.
        beside = [block for block in (*content.before, *content.after) if block.text not in teasers]
        for _, text in (*content.main, *beside):
            texts += [a for a in ADDRESS.findall(text) if not _is_own_link(a, visit, page)]
            texts += _without_own_number(visible_text(text), page).split()
        return hash(tuple(texts))

    def _site(self, origin: str) -> tuple[ContentReader, set[str]]:
        """Return the site's reader, and the lines that pages in no series have in common."""
        if origin not in self._learned:
            pages = self._pages[origin]
            # One for each path, or a page's copies would make its own text seem common.
            plain = {
                path_of(page.url_without_tracking): page
                for page in pages
                if not _in_a_series(page.url_without_tracking)
            }
            sample = spread(list(plain.values()), _MAX_SAMPLED_PAGES)
            reader = self._reader_of(pages[0]) or ContentReader(pages, self._load)
            counts = Counter(text for page in sample for text in {*reader.read(page).texts})
            common = {text for text, count in counts.items() if count >= _MIN_REPEATS}
            self._learned[origin] = reader, common
        return self._learned[origin]


def _is_content(visit: Visit) -> bool:
    return visit.kind == CONTENT and bool(visit.content or visit.title)


def _identity(visit: Visit) -> Hashable:
    """A page in a loop of folders has its text again, though its relative links lead deeper."""
    return visit.content.traits.text if visit.content else visit.title


def _may_hide_a_page(visit: Visit) -> bool:
    traits = visit.content and visit.content.traits
    return bool(traits and (traits.says or traits.asks_for_password))


def _in_a_series(url: str) -> bool:
    return bool(_DATED(url) or is_paging(url) or is_paging(path_of(url)))


def _is_own_link(address: str, visit: Visit, page: int | None) -> bool:
    """Say whether it leads to another month or page of the same series."""
    if page is None:
        return bool(_DATED(address))
    written = _NUMBER.sub("", address[1:])
    return _NUMBER.sub("", visit.canonical).endswith(written) or "page" in written.lower()


def _without_own_number(text: str, page: int | None) -> str:
    if page is None:
        return _DATE_WORDS.sub("", text)
    # Only a pager's lines are so short, and a list's items may differ in nothing but a number.
    near = len(_NUMBER.sub("", text).split()) <= 4 and re.search(r"(?i)page|页|\A[\W\d]*\Z", text)
    return _NUMBER.sub(lambda n: n[0] * (abs(int(n[0]) - page) > _NEAR), text) if near else text
