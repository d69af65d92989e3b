"""`dedup` without a collection: nothing is stored, and Django is never loaded."""

from collections.abc import Sequence
from typing import IO

from dedupsite.cli.inputs import batches_of
from dedupsite.cli.terminal import Tally, write_lines
from dedupsite.readers import ReadOptions
from dedupsite.readers.keys import key_batch
from dedupsite.readers.outcomes import Outcome, Sighting
from filters.rules import Rules


def dedup_in_memory(
    paths: Sequence[str], options: ReadOptions, rules: Rules, report: IO[str] | None
) -> None:
    tally = Tally(rules, options.base)
    # Only a report needs to remember where each URL was first seen.
    firsts: dict[bytes, Sighting | None] = {b"": None}
    for name, batch in batches_of(paths, options, texts=False):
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
        write_lines(filter(None, new))  # A document may have no URL.
        tally.add(name, keyed, len(new))
    tally.say()
