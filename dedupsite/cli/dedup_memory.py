"""`dedup` without a collection: nothing is stored, and Django is never loaded."""

import os
import sys
from collections.abc import Iterator, Sequence
from typing import IO

from dedupsite.cli.inputs import name_of, opened
from dedupsite.cli.terminal import SHOWN_REJECTIONS, progress_bar, summarise, write_out
from dedupsite.readers import read_batches
from dedupsite.readers.keys import KeyedBatch, key_batch
from dedupsite.readers.outcomes import Outcome, Sighting, Totals


def dedup_in_memory(paths: Sequence[str], report: IO[str] | None) -> None:
    totals = Totals()
    rejections: list[Outcome] = []
    # Only a report needs to remember where each URL was first seen.
    firsts: dict[bytes, Sighting | None] = {b"": None}
    for name, keyed in _keyed_batches(paths):
        batch = keyed.batch
        if report:
            outcomes = list(_outcomes(name, keyed, firsts))
            report.writelines(outcome.report_line() for outcome in outcomes)
            new = [outcome.sighting.url for outcome in outcomes if outcome.status == "new"]
        else:
            new = []
            for digest, text in zip(keyed.fingerprints, batch.texts, strict=True):
                if digest not in firsts:
                    firsts[digest] = None
                    new.append(text)
        if new:
            write_out("\n".join(new) + "\n")
        rejected = len(batch.rejections)
        totals.add(len(new), len(batch) - len(new) - rejected, rejected)
        for index in sorted(batch.rejections)[: SHOWN_REJECTIONS - len(rejections)]:
            sighting = Sighting(name, batch.lines[index], batch.texts[index])
            rejections.append(Outcome(sighting, rejection=batch.rejections[index]))
    summarise(totals, rejections)


def _keyed_batches(paths: Sequence[str]) -> Iterator[tuple[str, KeyedBatch]]:
    for path in paths:
        name = name_of(path)
        with opened(path) as file:
            size = os.fstat(file.fileno()).st_size if file.seekable() else 0
            # A bar would be torn by URLs that are printed to the same terminal.
            with progress_bar(name, size, bool(size) and not sys.stdout.isatty()) as advance:
                for batch in read_batches(file):
                    yield name, key_batch(batch)
                    advance(file.tell() if size else 0)


def _outcomes(
    name: str, keyed: KeyedBatch, firsts: dict[bytes, Sighting | None]
) -> Iterator[Outcome]:
    batch = keyed.batch
    for index, digest in enumerate(keyed.fingerprints):
        sighting = Sighting(name, batch.lines[index], batch.texts[index])
        if digest:
            first = firsts.setdefault(digest, sighting)
            yield Outcome(sighting, keyed.canonicals[index], None if first is sighting else first)
        else:
            yield Outcome(sighting, rejection=batch.rejections[index])
