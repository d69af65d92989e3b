"""A site's URLs that have texts or verdicts, as the rules that were learned so far leave them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from filters.rules import loosened
from filters.rules.switches import host_in
from filters.urls.canonical import Parts, split_canonical
from filters.urls.escapes import name_of
from similarity.pages.kinds import WALL
from similarity.pages.verdicts import Verdict
from similarity.suggestions.findings import Address, Difference

_MOST_TEXTS = 4


@dataclass(slots=True)
class Page:
    label: Any
    parts: Parts
    texts: list[int]
    verdicts: Sequence[Verdict]

    @property
    def content(self) -> int:
        """A digest of its main content, if it was fetched and gave one."""
        return self.verdicts[0].content if self.verdicts else 0

    @property
    def is_wall(self) -> bool:
        return any(verdict.kind == WALL for verdict in self.verdicts)


class Pages:
    def __init__(self, addresses: Iterable[Address]) -> None:
        self._all: dict[str, Page] = {}
        # By host and parameter. These are dicts for their order, which makes results repeatable.
        self._having: dict[tuple[str, str], dict[str, None]] = {}
        for label, canonical, texts, verdicts, _ in addresses:
            if texts or any(
                verdict.content or verdict.title or verdict.kind == WALL for verdict in verdicts
            ):
                self._add(canonical, Page(label, split_canonical(canonical), texts, verdicts))

    def parameters(self) -> list[tuple[str, str]]:
        return [key for key, urls in self._having.items() if urls]

    def touched_by(self, difference: Difference) -> dict[str, list[str]]:
        """Return the URLs that the rule changes, by what they become."""
        steps, found = difference.rules.steps, dict[str, list[str]]()
        key = difference.scope.host, difference.parameter
        for url in self._having.get(key, ()) if difference.parameter else self._all:
            if (after := loosened(url, steps)) != url:
                found.setdefault(after, []).append(url)
        return found

    def get(self, url: str) -> Page | None:
        return self._all.get(url)

    def __getitem__(self, url: str) -> Page:
        return self._all[url]

    def apply(self, difference: Difference) -> None:
        for after, urls in self.touched_by(difference).items():
            for url in urls:
                page = self._all.pop(url)
                for key in _keys(page):
                    del self._having[key][url]
                self._add(
                    after, Page(page.label, split_canonical(after), page.texts, page.verdicts)
                )

    def _add(self, url: str, page: Page) -> None:
        earlier = self._all.setdefault(url, page)
        earlier.texts = [*dict.fromkeys([*earlier.texts, *page.texts])][:_MOST_TEXTS]
        # Only one page's can be here, or no rule would have merged them.
        earlier.verdicts = max(earlier.verdicts, page.verdicts, key=_evidence_in)
        for key in _keys(page):
            self._having.setdefault(key, {})[url] = None


def _evidence_in(verdicts: Sequence[Verdict]) -> list[tuple[bool, bool]]:
    return [(bool(verdict.content), bool(verdict.title)) for verdict in verdicts]


def _keys(page: Page) -> list[tuple[str, str]]:
    host = host_in(page.parts)
    return [(host, name) for name in dict.fromkeys(map(name_of, page.parts.pairs))]
