"""`dedupsite dedup --key`."""

import gc
from argparse import Namespace
from collections.abc import Mapping
from contextlib import ExitStack
from itertools import chain
from pathlib import Path

from dedupsite.cli.common.errors import CommandFailed
from dedupsite.cli.common.options import given_rules, reading_options
from dedupsite.cli.common.outputs import outputs
from dedupsite.cli.common.records import (
    URL_OPTIONS,
    records_target,
    refuse_options,
    take_format,
    whole_records,
    writing_records,
)
from dedupsite.cli.common.seen import check_delivered, filter_for
from dedupsite.cli.common.terminal import say, summarise
from dedupsite.dedup.by_key import KeyRun
from filters.rules import Rules

# More than a batch has, so that its records are freed before the collector looks at them.
_OBJECTS_A_COLLECTION = 200_000


def dedup_by_key(arguments: Namespace, used: Mapping[str, str | Path | None]) -> None:
    """`used` are the files, besides the inputs, that no output may overwrite."""
    refuse_options(arguments, [*URL_OPTIONS, "background"], "--key")
    fields = list(dict.fromkeys(name.strip() for name in ",".join(arguments.key).split(",")))
    if not all(fields):
        raise CommandFailed("--key needs the names of fields, such as sku or shop,item.id")
    (target, as_input), rules = records_target(arguments), given_rules(arguments) or Rules()
    gc.set_threshold(_OBJECTS_A_COLLECTION)
    with (
        ExitStack() as afterwards,
        outputs(arguments.files, arguments.report, also_used=used, target=target) as (out, report),
    ):
        batches = whole_records(arguments.files, fields, reading_options(arguments))
        first = next(batches)
        if as_input:
            take_format(out, first[1])
        with writing_records(out) as write, ExitStack() as stack:
            url = arguments.filter
            seen = None if url is None else filter_for(url, out, stack, afterwards)
            run = KeyRun(fields, rules, bool(report), seen)
            for name, records in chain([first], batches):
                with run.judged(name, records) as (kept, report_lines):
                    if report:
                        report.write_json(report_lines)
                    write(records, kept)
                    if seen is not None:
                        check_delivered(out, report, bool(kept))
        if seen is not None and not out.is_immediate:
            out.sync()
        if run.without_key:
            say(f"{run.without_key:,} of the records lack the key, and were kept.")
        summarise(run.totals)
