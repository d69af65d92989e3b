"""Gathers a run's URLs with their responses, and says which of them are one page."""

from collections.abc import Iterable, Iterator

from dedupsite.dedup.keys import is_request
from dedupsite.dedup.outcomes import NO_DETAIL
from dedupsite.dedup.run import Outcomes
from dedupsite.dedup.spools import Spool
from filters.rules import Rules
from filters.urls.absolute import absolute_url
from similarity.pages.find import find_pages
from similarity.pages.redirects import take_in
from similarity.pages.verdicts import Verdict
from similarity.pages.visits import Visit


class Outlines(Spool):
    def put_aside(self, outline: str) -> int:
        """Return its number, which is 0 for an empty one."""
        return self.append(outline.encode()) + 1 if outline else 0

    def load(self, numbers: Iterable[int]) -> Iterator[str]:
        return (self.read(number - 1).decode() for number in numbers)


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
