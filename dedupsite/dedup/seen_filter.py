"""`dedup --filter`: a seen-filter is the memory, so the list can be of any size."""

import json
import signal
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from dedupsite.cli.common.errors import CommandFailed
from dedupsite.cli.common.inputs import batches_of
from dedupsite.cli.common.outputs import Output
from dedupsite.cli.common.terminal import Tally, say
from dedupsite.dedup.keys import KeyedBatch, is_request, key_batch
from dedupsite.dedup.outcomes import Outcome, Sighting
from dedupsite.readers import ReadOptions
from filters import FilterError, open_filter
from filters.rules import Rules
from filters.seen.base import Item, SeenFilter
from filters.seen.bloom.base import BloomFilter

Printer = Callable[[list[int]], None]


def dedup_through_filter(
    url: str,
    paths: Sequence[str],
    options: ReadOptions,
    rules: Rules,
    out: Output,
    report: Output | None,
) -> None:
    """A URL stays in the filter only if it was printed."""
    tally = Tally(rules, options.base)
    try:
        with warnings.catch_warnings(), _opened(url) as seen:
            warnings.showwarning = lambda message, *_: say(f"Warning: {message}")
            for name, batch in batches_of(paths, options, texts=False):
                keyed = key_batch(batch, rules, options.base)
                items, printer = _items(keyed), partial(_print, batch.texts, out, report)
                if isinstance(seen, BloomFilter):
                    new = set(_print_then_record(items, seen, printer))
                else:
                    new = set(_record_then_print(items, seen, printer))
                if report:
                    report.write_json(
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


def _items(keyed: KeyedBatch) -> dict[int, Item]:
    """A plain URL's item is its canonical form, which a crawler can ask about too."""
    requests = {index for index, detail in keyed.batch.details.items() if is_request(detail)}
    keys = enumerate(zip(keyed.canonicals, keyed.fingerprints, strict=True))
    return {n: digest if n in requests or not url else url for n, (url, digest) in keys if digest}


def _print(texts: list[str], out: Output, report: Output | None, new: list[int]) -> None:
    out.write_urls(map(texts.__getitem__, new))
    if out.cut and report:  # Going on for the report's sake would record what nobody gets.
        say(f"dedupsite: the list's reader stopped early, so {report.name} was not completed")
        raise BrokenPipeError


def _record_then_print(items: dict[int, Item], seen: SeenFilter, printer: Printer) -> list[int]:
    """Of commands that share the filter, exactly one prints a URL."""
    new, failure = list[int](), None
    try:
        with _signals_held():
            try:
                answers: Sequence[bool] = seen.add_many(items.values())
            except FilterError as error:
                answers, failure = error.answers, error  # Those are recorded, and must be printed.
            new = [index for index, known in zip(items, answers, strict=False) if not known]
        printer(new)
    except BaseException:
        with _signals_held():
            for index in new:
                seen.discard(items[index])
        raise
    if failure:
        raise failure
    return new


def _print_then_record(items: dict[int, Item], seen: BloomFilter, printer: Printer) -> list[int]:
    """A Bloom filter cannot take an item back, so two commands at once may both print one."""
    firsts: dict[Item, int] = {}
    for (index, item), known in zip(items.items(), seen.contains_many(items.values()), strict=True):
        if not known:
            firsts.setdefault(item, index)
    printer(new := list(firsts.values()))
    seen.add_many(firsts)
    return new


@contextmanager
def _signals_held() -> Iterator[None]:
    """Put off a request to stop until the block has ended."""
    received: list[int] = []
    usual = {
        number: signal.signal(number, lambda number, _: received.append(number))
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    }
    try:
        yield
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)
    if received:
        signal.raise_signal(received[0])


def _report_line(
    name: str, keyed: KeyedBatch, index: int, new: set[int], rules: Rules, options: ReadOptions
) -> str:
    sighting = Sighting.in_batch(name, keyed.batch, index, options.base)
    row = Outcome(sighting, rules, rejection=keyed.batch.rejections.get(index)).report_row()
    if keyed.fingerprints[index] and index not in new:
        row |= {"status": "duplicate", "reason": "seen by the filter"}
    return json.dumps(row, ensure_ascii=False) + "\n"
