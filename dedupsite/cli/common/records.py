"""The input and output of the commands that give records back whole."""

import os
import pickle
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any

from dedupsite.cli.common.errors import CommandFailed
from dedupsite.cli.common.formats import check_not_a_terminal, plain_failure
from dedupsite.cli.common.inputs import is_folder, name_of, naming, opened, say_warnings
from dedupsite.cli.common.options import ROW_FORMATS, given_target
from dedupsite.cli.common.outputs import Results, Target
from dedupsite.cli.common.terminal import progress_bar
from dedupsite.dedup.spools import Spool
from dedupsite.printable import printable_json, printable_text
from dedupsite.readers import Reading, ReadOptions, check_options
from dedupsite.readers.limits import Allowance
from dedupsite.readers.parts import Part
from dedupsite.readers.whole.batch import Records
from dedupsite.readers.whole.files import WHOLE_FORMATS, read_whole_file, read_whole_folder
from dedupsite.readers.whole.tables import MAX_LISTED_FIELDS, no_such_field
from dedupsite.writers.records import RecordTable, json_lines
from filters.record_keys import field_value

URL_OPTIONS = (
    *("collection", "column", "base", "domain", "match", "exclude", "status", "type"),
    *("no_static", "with_params"),
)


def refuse_options(arguments: Namespace, names: Sequence[str], option: str) -> None:
    for name in names:
        if vars(arguments)[name] not in (None, False):
            raise CommandFailed(f"--{name.replace('_', '-')} cannot be used with {option}")


def whole_records(
    paths: Sequence[str], fields: Sequence[str], options: ReadOptions
) -> Iterator[tuple[str, Records]]:
    """Yield each batch with its file's name, but none until each field was met in some record."""
    if options.format not in (None, *WHOLE_FORMATS):
        raise CommandFailed(f"to read fields, --format must be one of {', '.join(WHOLE_FORMATS)}")
    batches = (
        (name_of(path), records) for path in paths for records in _read(path, fields, options)
    )
    missing, names, first_cause = list(fields), dict[str, None](), ""
    with Spool() as waiting:
        for name, records in batches:
            missing = [field for field in missing if not _has_field(records, field)]
            if not missing:
                yield from (pickle.loads(waiting.read(n)) for n in range(len(waiting)))
                yield name, records
                break
            waiting.append(pickle.dumps((name, records)))
            names |= dict.fromkeys(islice(_names(records), 10 * MAX_LISTED_FIELDS))
            names = dict.fromkeys(islice(names, MAX_LISTED_FIELDS + 1))
            for index, cause in islice(records.rejections.items(), not first_cause):
                first_cause = f"{name}: no record can be read; line {records.lines[index]}: {cause}"
        else:
            raise CommandFailed((not names and first_cause) or no_such_field(missing, list(names)))
    yield from batches


def _read(path: str, fields: Sequence[str], options: ReadOptions) -> Iterator[Records]:
    with naming(path):
        check_options(options)
        part = Part(options, Reading(), Allowance())
        if is_folder(path):
            yield from read_whole_folder(path, fields, part)
    if not is_folder(path):
        with opened(path) as file:
            size = os.fstat(file.fileno()).st_size if file.seekable() else 0
            with progress_bar(name_of(path), "B", bool(size) and not sys.stdout.isatty()) as show:
                for records in read_whole_file(file, fields, part):
                    yield records
                    show(file.tell() if size else 0, size)
    say_warnings(name_of(path), part.reading.warnings)


def _has_field(records: Records, field: str) -> bool:
    """A field that is there and null is no misspelling."""
    if any(field_value(values, field) is not None for values in records.values):
        return True
    return field in _names(records) or field.casefold() in map(str.casefold, records.layout.names)


def _names(records: Records) -> dict[str, None]:
    names = dict.fromkeys(records.layout.names)

    def add(values: dict[str, Any], prefix: str) -> None:
        for name, value in values.items():
            names[prefix + name] = None
            if isinstance(value, dict):
                add(value, f"{prefix}{name}.")

    for values in records.values if records.layout.format in ("jsonl", "parquet") else ():
        add(values, "")
    return names


def records_target(arguments: Namespace) -> tuple[Target, bool]:
    """Also say whether the format is left to the input."""
    is_named = arguments.output_format or os.path.splitext(arguments.output or "")[1]
    return given_target(arguments, ROW_FORMATS), not is_named


def take_format(out: Results, records: Records) -> None:
    out.format, out.follows_input = records.layout.format, True
    check_not_a_terminal(out.format, out.fileno())


@contextmanager
def writing_records(out: Results) -> Iterator[Callable[[Records, Sequence[int]], None]]:
    """Give a function that writes some of a batch. A table is written when the block ends."""
    is_terminal = os.isatty(out.fileno())

    def write_lines(records: Records, indexes: Sequence[int]) -> None:
        text = json_lines(records.layout, records.chosen(indexes))
        out.write((printable_text(printable_json(text)) if is_terminal else text).encode())

    if out.format == "jsonl":
        yield write_lines
        return
    with RecordTable() as table:
        yield lambda records, indexes: table.add(records.layout, records.chosen(indexes))
        with plain_failure():
            for piece in table.pieces(out.format, keeps_tabs=out.follows_input):
                out.write(printable_text(piece.decode()).encode() if is_terminal else piece)
