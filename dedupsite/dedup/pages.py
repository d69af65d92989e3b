"""Gathers a run's URLs with their responses, and says which of them are one page."""

import os
from collections.abc import Iterable, Iterator
from tempfile import TemporaryFile
from typing import Self

from dedupsite.dedup.keys import is_request
from dedupsite.dedup.outcomes import NO_DETAIL
from dedupsite.dedup.run import Outcomes
from filters.rules import Rules
from filters.urls.absolute import absolute_url
from similarity.pages.find import find_pages
from similarity.pages.redirects import take_in
from similarity.pages.verdicts import Verdict
from similarity.pages.visits import Visit


class Outlines:
    """They wait in a temporary file, since they would fill memory."""

    def __init__(self) -> None:
        self._scratch, self._ends = TemporaryFile(), [0]  # noqa: SIM115

    def put_aside(self, outline: str) -> int:
        """Return its number, which is 0 for an empty one."""
        if not outline:
            return 0
        self._ends.append(self._ends[-1] + self._scratch.write(outline.encode()))
        return len(self._ends) - 1

    def load(self, numbers: Iterable[int]) -> Iterator[str]:
        self._scratch.flush()
        for number in numbers:
            start, end = self._ends[number - 1 : number + 1]
            yield os.pread(self._scratch.fileno(), end - start, start).decode()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._scratch.close()


class Crawl(Outlines):
    """Its positions are those of the distinct URLs. Requests and bare documents have none."""

    def __init__(self, rules: Rules) -> None:
        super().__init__()
        self.visits: list[Visit] = []
        self.positions: dict[str, int] = {}  # By canonical URL.
        self._rules = rules

    def add(self, outcomes: Outcomes) -> list[int | None]:
        """Return the position of each record of the batch."""
        batch, found = outcomes.parsed.batch, list[int | None]()
        for index, canonical in enumerate(outcomes.parsed.canonicals):
            detail = batch.details.get(index, NO_DETAIL)
            if not canonical or is_request(detail) or index in outcomes.excluded:
                found.append(None)
                continue
            url = absolute_url(batch.texts[index], outcomes.base)
            found.append(position := self.positions.setdefault(canonical, len(self.visits)))
            if position == len(self.visits):
                self.visits.append(Visit(url, canonical))
            if response := detail.response:
                outline = self.put_aside(response.outline)
                take_in(self.visits[position], url, response, outline, self._rules)
        return found

    def verdicts(self, prefer: str) -> list[Verdict]:
        return find_pages(self.visits, self.load, self._rules, prefer)
