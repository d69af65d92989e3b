"""Finds which of a site's pages have the same main content, in time linear in their number."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from filters.urls.fingerprints import short_key
from similarity.pages import kinds
from similarity.pages.classification.classify import traits_of
from similarity.pages.content.addresses import OWN_URL, own_address, value_of
from similarity.pages.content.blocks import shown_by
from similarity.pages.content.main_content import ContentReader, MainContent, spread
from similarity.pages.copies.differences import Comparer
from similarity.pages.copies.probable_copies import is_probable_copy
from similarity.pages.visits import Content, Visit

# A page is compared with so many of the others that look like it. More only finds rare copies.
MAX_COMPARISONS = 6
MAX_GROUPS_FOR_COUNTERS, MAX_PAGES_OF_SUCH_A_GROUP = 100, 10
MAX_PARAMETERS = 10
# With fewer values, equal answers can be chance. A return address needs no such support.
MIN_ECHOED_VALUES = 3

_DIGITS = b"0123456789"


class _Page(NamedTuple):
    visit: Visit
    digest: int
    wording: int  # Equal if the pages differ only in numbers and addresses.
    anchor: int  # Equal if their longest own block is.
    in_usual_layout: bool
    traits: kinds.Traits


def read_contents(pages: Sequence[Visit], reader: ContentReader) -> list[Content | None]:
    """Return each page's content, or None if nothing is left of it without the template."""
    summaries = [_summary(reader.read(page), reader) for page in pages]
    # The page in the usual layout has all that a print form may lack, so the rest are held to it.
    ordered = sorted(filter(None, summaries), key=_preference)
    groups = _Groups(ordered, reader)
    groups.merge_alike(lambda page: page.wording, learn=True)
    groups.merge_alike(lambda page: page.anchor)
    groups.merge_alike(lambda page: page.visit.title, only_with_first=True)
    groups.merge_echoes()
    return [page and groups.content_of(page) for page in summaries]


def _summary(content: MainContent, reader: ContentReader) -> _Page | None:
    if reader.is_blank(content):
        return None
    whole = "\n".join(content.texts)
    dates = "\n".join(block.text for block in content.dates)
    return _Page(
        content.visit,
        short_key(f"{content.visit.title}\n{content.visit.is_html}\n{whole}\n{dates}"),
        hash(shown_by(content.blocks).encode().translate(None, _DIGITS)),
        hash(_anchor(content, reader)),
        content.layout == reader.template.usual_layout,
        traits_of(content, reader),
    )


def _anchor(content: MainContent, reader: ContentReader) -> str:
    """Return the page's longest block that the site does not repeat."""
    repeats, is_repeated = reader.layout(content).repeats, reader.template.texts.is_repeated
    for block in sorted(content.main, key=attrgetter("weight"), reverse=True):
        if not (f" {OWN_URL} " in block.text or repeats(block) or is_repeated(block)):
            return block.shown
    return content.heading


def _preference(page: _Page) -> tuple[bool, int, str]:
    return not page.in_usual_layout, len(page.visit.canonical), page.visit.canonical


class _Groups:
    """Each group is named by the digest of its first page, with which every member was compared."""

    def __init__(self, pages: list[_Page], reader: ContentReader) -> None:
        self._pages, self._read, self._comparer = pages, reader.read, Comparer(reader)
        self._firsts: dict[int, _Page] = {}
        for page in pages:
            self._firsts.setdefault(page.digest, page)
        self._merged_into: dict[int, int] = {}
        self._resembling, self._echoing = set[int](), set[int]()

    def content_of(self, page: _Page) -> Content:
        digest = self._group_of(page.digest)
        return Content(
            digest,
            page.in_usual_layout,
            page.traits,
            is_probable_copy=digest in self._resembling,
            names_its_referrer=id(page) in self._echoing,
        )

    def merge_alike(
        self, key: Callable[[_Page], Hashable], learn: bool = False, only_with_first: bool = False
    ) -> None:
        alike = defaultdict[Hashable, list[_Page]](list)
        for page in self._firsts.values():
            alike[key(page), page.visit.is_html].append(page)
        sets = [pages for pages in alike.values() if len(pages) > 1]
        if learn:
            sampled = spread(sets, MAX_GROUPS_FOR_COUNTERS)
            self._comparer.learn_counters(
                [page.visit for page in pages[:MAX_PAGES_OF_SUCH_A_GROUP]] for pages in sampled
            )
        for pages in sets:
            by_title, distinct = defaultdict[str, list[_Page]](list), list[_Page]()
            for page in pages:
                same_title = by_title[page.visit.title]
                others = [*same_title[:1], *same_title[:0:-1][:MAX_COMPARISONS], *distinct[:2]]
                merged = self._merge_into_any(page, list({id(p): p for p in others}.values()))
                if not (merged or (only_with_first and distinct)):
                    same_title.append(page)
                    distinct.append(page)

    def merge_echoes(self) -> None:
        """Merge the forms and lists that name the page from which they were opened.

        Every value of the parameter must give that one answer. If some give another, the parameter
        chooses the page, and the equal ones are as empty as each other by chance.
        """
        referrers = _Referrers(self._pages)
        for pages, name in self._families():
            values = [_value(page.visit, name) for page in pages]
            if any(page.traits.kind == kinds.CONTENT and not page.visit.noindex for page in pages):
                continue
            if not referrers.are_named(values, pages):
                continue
            answers = self._answers(pages, values)
            if len(answers) == 1:
                self._echoing.update(map(id, pages))
                for page in pages[1:]:
                    self._merge(self._group_of(page.digest), self._group_of(pages[0].digest))
            elif 2 * len(answers) <= len(pages):
                self._resembling.update(page.digest for own in answers for page in own[1:])

    def _answers(self, pages: list[_Page], values: list[str]) -> list[list[_Page]]:
        """Sort them by what they say besides their values. Returns none if that is too varied."""
        answers: dict[str, list[_Page]] = {}
        for page, value in zip(pages, values, strict=True):
            for first_value, own in answers.items():
                is_same = self._group_of(page.digest) == self._group_of(own[0].digest)
                if is_same or self._comparer.differs_only_in_values(
                    self._read(own[0].visit), self._read(page.visit), [first_value, value]
                ):
                    own.append(page)
                    break
            else:
                answers[value] = [page]
                if len(answers) > MAX_COMPARISONS:
                    return []
        return list(answers.values())

    def _families(self) -> Iterator[tuple[list[_Page], str]]:
        """Yield the pages whose URLs differ only in the value of one parameter, and its name."""
        families = defaultdict[tuple[str, str, tuple[str, ...]], list[_Page]](list)
        for page in self._pages:
            path, pairs = own_address(page.visit)
            for pair in pairs[:MAX_PARAMETERS]:
                rest = tuple(other for other in pairs if other != pair)
                if value_of(pair):
                    families[pair.partition("=")[0], path, rest].append(page)
        return ((pages, key[0]) for key, pages in families.items() if len(pages) > 1)

    def _merge_into_any(self, page: _Page, others: list[_Page]) -> bool:
        for other in others:
            if self._comparer.is_same(self._read(other.visit), self._read(page.visit)):
                self._merge(page.digest, other.digest)
                return True
        if any(is_probable_copy(self._read(o.visit), self._read(page.visit)) for o in others[:2]):
            self._resembling.add(page.digest)
        return False

    def _merge(self, digest: int, into: int) -> None:
        if digest != into:
            self._merged_into[digest] = into
            del self._firsts[digest]

    def _group_of(self, digest: int) -> int:
        while digest in self._merged_into:
            digest = self._merged_into[digest]
        return digest


class _Referrers:
    """Knows the values by which a URL can name another page of the site."""

    def __init__(self, pages: list[_Page]) -> None:
        self._names = set[str]()
        for page in pages:
            if page.traits.kind == kinds.CONTENT and not page.visit.noindex:
                path, pairs = own_address(page.visit)
                self._names.update([path.rstrip("/").rpartition("/")[2], *map(value_of, pairs)])

    def are_named(self, values: list[str], pages: list[_Page]) -> bool:
        if all(value.startswith(("/", "http://", "https://")) for value in values):
            return all(page.traits.kind == kinds.FORM for page in pages)
        named = sum(value.replace(" ", "_") in self._names for value in {*values})
        return named >= MIN_ECHOED_VALUES


def _value(page: Visit, name: str) -> str:
    return next(value_of(pair) for pair in own_address(page)[1] if pair.startswith(f"{name}="))
