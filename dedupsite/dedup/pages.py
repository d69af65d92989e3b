"""Gathers a run's URLs with their responses, and says which of them are one page."""

import os
from collections.abc import Iterable, Iterator
from tempfile import TemporaryFile
from typing import Self

from dedupsite.dedup.keys import is_request
from dedupsite.dedup.outcomes import NO_DETAIL
from dedupsite.dedup.run import Outcomes
from filters.responses import Response
from filters.rules import Rules
from filters.urls.absolute import absolute_url
from similarity.pages.find import find_pages
from similarity.pages.redirects import target_of
from similarity.pages.verdicts import Verdict
from similarity.pages.visits import Visit


class Crawl:
    """Its positions are those of the distinct URLs. Requests and bare documents have none.

    The outlines wait in a temporary file, since they would fill memory.
    """

    def __init__(self, rules: Rules) -> None:
        self.visits: list[Visit] = []
        self.positions: dict[str, int] = {}  # By canonical URL.
        self._rules, self._scratch, self._ends = rules, TemporaryFile(), [0]  # noqa: SIM115

    def add(self, outcomes: Outcomes) -> list[int | None]:
        """Return the position of each record of the batch."""
        batch, found = outcomes.parsed.batch, list[int | None]()
        for index, canonical in enumerate(outcomes.parsed.canonicals):
            detail = batch.details.get(index, NO_DETAIL)
            if not canonical or is_request(detail):
                found.append(None)
                continue
            url = absolute_url(batch.texts[index], outcomes.run.base)
            found.append(position := self.positions.setdefault(canonical, len(self.visits)))
            if position == len(self.visits):
                self.visits.append(Visit(url, canonical))
            if response := detail.response:
                outline = self._put_aside(response.outline) if response.outline else 0
                take_in(self.visits[position], url, response, outline, self._rules)
        return found

    def verdicts(self, prefer: str) -> list[Verdict]:
        self._scratch.flush()
        return find_pages(self.visits, self._outlines, self._rules, prefer)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._scratch.close()

    def _put_aside(self, outline: str) -> int:
        self._ends.append(self._ends[-1] + self._scratch.write(outline.encode()))
        return len(self._ends) - 1

    def _outlines(self, numbers: Iterable[int]) -> Iterator[str]:
        for number in numbers:
            start, end = self._ends[number - 1 : number + 1]
            yield os.pread(self._scratch.fileno(), end - start, start).decode()


def take_in(visit: Visit, url: str, response: Response, outline: int, rules: Rules) -> None:
    """Give a URL the response of one of its records, which spelled it as `url`."""
    target = response.redirect and target_of(url, response.redirect, rules)
    if target == visit.canonical and response.succeeded:  # A table's "final URL", or a reload.
        target = ""
    redirect = target or response.redirect * (not response.succeeded)
    visit.answered(
        response._replace(redirect=redirect, outline=""), outline, target == visit.canonical
    )
