"""`dedup` without a collection: nothing is stored, and Django is never loaded."""

from collections.abc import Sequence
from typing import IO

from dedupsite.cli.inputs import batches_of
from dedupsite.cli.terminal import SHOWN_REJECTIONS, summarise, write_out
from dedupsite.readers import ReadOptions
from dedupsite.readers.keys import key_batch
from dedupsite.readers.outcomes import Outcome, Sighting, Totals
from filters.rules import Rules


def dedup_in_memory(
    paths: Sequence[str], options: ReadOptions, rules: Rules, report: IO[str] | None
) -> None:
    totals = Totals()
    rejections: list[Outcome] = []
    # Only a report needs to remember where each URL was first seen.
    firsts: dict[bytes, Sighting | None] = {b"": None}
    for name, batch in batches_of(paths, options):
        keyed = key_batch(batch, rules, options.base)
        new = []
        if report:
            for index, digest in enumerate(keyed.fingerprints):
                sighting = Sighting.in_batch(name, batch, index, options.base)
                outcome = Outcome(sighting, rules, firsts.get(digest), batch.rejections.get(index))
                report.write(outcome.report_line())
                if digest not in firsts:
                    firsts[digest] = sighting
                    new.append(sighting.url)
        else:
            for digest, text in zip(keyed.fingerprints, batch.texts, strict=True):
                if digest not in firsts:
                    firsts[digest] = None
                    new.append(text)
        if new:
            write_out("\n".join(new) + "\n")
        rejected = len(batch.rejections)
        totals.add(len(new), len(batch) - len(new) - rejected, rejected, keyed.notes)
        for index in sorted(batch.rejections)[: SHOWN_REJECTIONS - len(rejections)]:
            sighting = Sighting.in_batch(name, batch, index, options.base)
            rejections.append(Outcome(sighting, rules, rejection=batch.rejections[index]))
    summarise(totals, rejections)
