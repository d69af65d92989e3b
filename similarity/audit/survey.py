"""All that is known of a crawl's distinct URLs, from which each report is made."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from filters.responses import ODD
from filters.rules import Rules
from filters.urls.canonical import host_of
from similarity.pages.verdicts import Verdict
from similarity.pages.visits import Loader, Visit
from similarity.traps.find import Found, find_traps

PAGES, COPIES, ERRORS, TRAPS = SORTS = ("pages", "copies", "errors", "traps")


@dataclass
class Survey:
    """Every URL is evidence, but only those at the positions `shown` are reported."""

    visits: Sequence[Visit]
    verdicts: Sequence[Verdict]
    load: Loader
    rules: Rules
    shown: Sequence[int]
    dropped: Mapping[int, int | None]  # Those not kept, each with any stand-in.

    @cached_property
    def traps(self) -> list[Found]:
        fetched = {n: visit for n, visit in enumerate(self.visits) if visit.response}
        found = find_traps([visit.canonical for visit in self.visits], fetched, self.load)
        shown = set(self.shown)
        own = (f._replace(members=[n for n in f.members if n in shown]) for f in found)
        return sorted((f for f in own if f.members), key=lambda f: -len(f.members))

    @cached_property
    def trapped(self) -> dict[int, Found]:
        return {position: found for found in self.traps for position in found.members}

    @property
    def is_fetched(self) -> bool:
        return any(self.visits[position].response for position in self.shown)

    def sort_of(self, position: int) -> str:
        """Each URL counts once, as the first of a trap, an error, a copy and a page."""
        if position in self.trapped:
            return TRAPS
        status = response.status if (response := self.visits[position].response) else None
        if status is not None and (status == ODD or status >= 400):
            return ERRORS
        return PAGES if self.verdicts[position].page == position else COPIES

    def hosts(self) -> dict[str, Counter[str]]:
        """Return each host's URLs by sort, the largest first."""
        counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for position in self.shown:
            counts[host_of(self.visits[position].canonical)][self.sort_of(position)] += 1
        return dict(sorted(counts.items(), key=lambda host: -host[1].total()))

    def copies(self) -> Iterable[tuple[int, int]]:
        """Yield each dropped URL that is the same page as its stand-in, with that."""
        for position in self.shown:
            to = self.dropped.get(position)
            if to is not None and self.verdicts[position].page == self.verdicts[to].page:
                yield position, to
