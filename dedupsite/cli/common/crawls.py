"""Reads files with their responses, for the commands that ask which URLs are one page."""

import gc
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dedupsite.cli.common.sources import Source
from dedupsite.dedup.outcomes import Drop, Outcome
from dedupsite.dedup.pages import Crawl
from similarity.pages.advice import Advice
from similarity.pages.verdicts import Verdict
from similarity.pages.visits import Visit


@dataclass
class ReadCrawl:
    visits: list[Visit]
    verdicts: list[Verdict]
    new: list[tuple[str, int | None]]  # Each new record as written, with its visit's position.
    outcomes: list[Outcome]  # Of every record, if a report wants them.

    def advised(self, advice: Sequence[Advice]) -> Iterator[Outcome]:
        new = (outcome for outcome in self.outcomes if outcome.status == "new")
        sightings = {n: outcome.sighting for (_, n), outcome in zip(self.new, new, strict=True)}
        positions = (position for _, position in self.new)
        for outcome in self.outcomes:
            if outcome.status != "new" or (position := next(positions)) is None:
                yield outcome
            elif (own := advice[position]).stand_in == position:
                yield outcome._replace(doubt=own.reason)
            else:
                stand_in = None if own.stand_in is None else sightings[own.stand_in]
                yield outcome._replace(drop=Drop(stand_in, own.reason))


def read_crawl(source: Source, prefer: str, reported: bool) -> ReadCrawl:
    gc.disable()  # Millions of objects and no cycles: collecting would only cost time.
    new, every = [], list[Outcome]()
    with Crawl(source.rules) as crawl:
        for outcomes in source.outcomes(reported, texts=False, responses=True):
            positions = crawl.add(outcomes)
            new += [(outcomes.parsed.batch.texts[n], positions[n]) for n in outcomes.new]
            every += outcomes if reported else ()
        return ReadCrawl(crawl.visits, crawl.verdicts(prefer), new, every)
