"""`dedup --filter`: a seen-filter is the memory, so the list can be of any size."""

import json
import warnings
from collections.abc import Sequence
from typing import IO

from dedupsite.cli.errors import CommandFailed
from dedupsite.cli.inputs import batches_of
from dedupsite.cli.terminal import Tally, say, write_lines
from dedupsite.readers import ReadOptions
from dedupsite.readers.keys import KeyedBatch, is_request, key_batch
from dedupsite.readers.outcomes import Outcome, Sighting
from filters import FilterError, open_filter
from filters.rules import Rules
from filters.seen.base import SeenFilter


def dedup_through_filter(
    url: str, paths: Sequence[str], options: ReadOptions, rules: Rules, report: IO[str] | None
) -> None:
    tally = Tally(rules, options.base)
    try:
        with warnings.catch_warnings(), _opened(url) as seen:
            warnings.showwarning = lambda message, *_: say(f"Warning: {message}")
            for name, batch in batches_of(paths, options, texts=False):
                keyed = key_batch(batch, rules, options.base)
                new = _new_in(keyed, seen)
                if report:
                    report.writelines(
                        _report_line(name, keyed, n, new, rules, options) for n in range(len(batch))
                    )
                tally.add(name, keyed, len(new))
    except FilterError as error:
        raise CommandFailed(str(error)) from None
    tally.say()


def _opened(url: str) -> SeenFilter:
    try:
        return open_filter(url)
    except ValueError as error:
        raise CommandFailed(f"--filter: {error}") from None


def _new_in(keyed: KeyedBatch, seen: SeenFilter) -> set[int]:
    """Record the batch, print its new URLs, and return their indexes.

    A plain URL's item is its canonical form, which a crawler can ask about too.
    """
    batch = keyed.batch
    requests = {index for index, detail in batch.details.items() if is_request(detail)}
    items = {
        index: digest if index in requests or not url else url
        for index, (url, digest) in enumerate(
            zip(keyed.canonicals, keyed.fingerprints, strict=True)
        )
        if digest
    }
    answers: Sequence[bool] = ()
    try:
        answers = seen.add_many(items.values())
    except FilterError as error:
        answers = error.answers  # They are recorded, so this is their only chance to be printed.
        raise
    finally:
        new = [index for index, known in zip(items, answers, strict=False) if not known]
        write_lines(filter(None, map(batch.texts.__getitem__, new)))
    return set(new)


def _report_line(
    name: str, keyed: KeyedBatch, index: int, new: set[int], rules: Rules, options: ReadOptions
) -> str:
    sighting = Sighting.in_batch(name, keyed.batch, index, options.base)
    row = Outcome(sighting, rules, rejection=keyed.batch.rejections.get(index)).report_row()
    if keyed.fingerprints[index] and index not in new:
        row |= {"status": "duplicate", "reason": "seen by the filter"}
    return json.dumps(row, ensure_ascii=False) + "\n"
