"""Compares the pages whose URLs differ in one thing only: each with the first, not with all."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple
from urllib.parse import unquote

from filters.batches import batched
from filters.urls.canonical import split_canonical
from similarity.pages.verdicts import different_pages
from similarity.suggestions.contents import Comparison, Contents, compare
from similarity.suggestions.findings import Difference
from similarity.suggestions.pages import Page, Pages
from similarity.texts.words import words_of

MOST_CHANGED = 16  # Shingles. A time of day and a visitor counter come to about that.

_MOST_COMPARED = 50
_GROUPS_A_LOT = 100
_OTHER_PAGE = Comparison(MOST_CHANGED + 1, 0.0, 0, frozenset())


class Pair(NamedTuple):
    labels: tuple[Any, Any]
    comparison: Comparison
    echoes: bool  # A word that changed is the parameter's value, as in "page 2".


@dataclass
class Group:
    """The URLs that the rule would make one."""

    path: str
    values: set[str]  # The parameter's, in all of them.
    pairs: list[Pair] = field(default_factory=list)
    compared: set[str] = field(default_factory=set)  # Its values in the pairs.
    unlocks: bool = False  # Only without the parameter is there no real page.
    loses_pages: bool = False  # The analysis knows two of them to be different pages.


def groups_of(difference: Difference, pages: Pages, contents: Contents) -> list[Group]:
    """Return a group for each changed URL, even if there is nothing to compare it with."""
    groups, touched = [], list(pages.touched_by(difference).items())
    for some in batched(touched, _GROUPS_A_LOT):
        lot = []
        for after, urls in some:
            plain, changed = pages.get(after), [pages[url] for url in urls]
            verdicts = [v for page in (plain, *changed) if page for v in page.verdicts]
            values = {_value(difference, page) for page in changed}
            groups.append(group := Group(split_canonical(after).path, values))
            group.loses_pages = different_pages(verdicts) > 0
            # Without markup, the analysis cannot tell a sign-in wall, so a text is judged as one.
            if judged := [p for p in (plain, *changed) if p and p.content and not p.texts]:
                group.unlocks = bool(plain and plain.is_wall)
                _fill_from_verdicts(group, difference, judged)
                continue
            plain, with_text = (
                plain if plain and plain.texts else None,
                [p for p in changed if p.texts],
            )
            spread = with_text[:: -(-len(with_text) // _MOST_COMPARED) or 1]
            if (members := [*filter(None, [plain]), *spread])[1:]:
                lot.append((group, members, bool(plain)))
        contents.prepare({text for _, members, _ in lot for page in members for text in page.texts})
        for group, members, has_plain in lot:
            _fill(group, difference, members, has_plain, contents)
    return groups


def _fill_from_verdicts(group: Group, difference: Difference, pages: list[Page]) -> None:
    """Fetched pages are the same or not by their main content, as on the clean list."""
    first, *others = pages
    for page in others:
        same = Comparison(0, 1.0, first.content, frozenset())
        found = same if page.content == first.content else _OTHER_PAGE
        group.pairs.append(Pair((first.label, page.label), found, False))
        group.compared |= {_value(difference, first), _value(difference, page)} - {""}


def _fill(
    group: Group, difference: Difference, members: list[Page], has_plain: bool, contents: Contents
) -> None:
    real = [(page, [t for t in page.texts if contents[t].real]) for page in members]
    group.unlocks = has_plain and not real[0][1] and any(texts for _, texts in real)
    if not (real := [(page, texts) for page, texts in real if texts]):
        # These look like stock answers, but so do listings that share most of their wording.
        for page in members[1:]:
            a, b = contents[members[0].texts[0]], contents[page.texts[0]]
            if len(a.own) and len(b.own) and (found := compare(a, b)).changed > MOST_CHANGED:
                group.pairs.append(Pair((members[0].label, page.label), found, False))
        return
    (first, own), *others = real
    for page, texts in others:
        numbers = next(((t, t) for t in own if t in texts), (own[0], texts[0]))
        found = compare(*(contents[number] for number in numbers))
        values = {_value(difference, first), _value(difference, page)} - {""}
        said = [unquote(value.partition("=")[2]) for value in values] if found.words else []
        echoes = bool(said) and not found.words.isdisjoint(words_of(said).hashes.tolist())
        group.pairs.append(Pair((first.label, page.label), found, echoes))
        group.compared |= values


def _value(difference: Difference, page: Page) -> str:
    name = difference.parameter
    return "&".join(pair for pair in page.parts.pairs if name and pair.partition("=")[0] == name)
