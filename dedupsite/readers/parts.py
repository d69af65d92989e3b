"""The part of a file that is being read, and what is reported about it."""

import copy
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from dedupsite.readers.batch import AmbiguousInput, Batch, InputError
from dedupsite.readers.limits import Allowance
from dedupsite.readers.options import Reading, ReadOptions
from dedupsite.readers.storable import one_line
from filters.messages import Message, about, gettext_noop

if TYPE_CHECKING:
    from dedupsite.readers.formats.warc_runs import Helpers

MAX_COLUMNS = 500
MAX_WARNINGS = 20
SAMPLE_ROWS = 10
_SAMPLE_CELL_CHARS = 300


class NoRecords(InputError):
    """There is nothing to read here. Among several parts, such a one is passed over."""


class NoURLColumn(NoRecords, AmbiguousInput):
    """No column holds URLs, or not the one that was named."""


@dataclass
class Part:
    """A whole file, or one of its members or sheets."""

    options: ReadOptions
    reading: Reading
    allowance: Allowance
    name: str = ""
    leads: bool = True  # No earlier part had records, so this one describes the file.
    encoding: str = ""
    path: str = ""  # The id of a file that is one document. Unlike `name`, it is never cut.
    texts: bool = True  # If not, only records without a URL need their documents.
    responses: bool = False  # Whether records get theirs.
    link_lists: bool = False  # Whether the text of a page that is mostly links has them.
    sources: bool = False  # Whether records that are objects keep their JSON, nesting and all.
    helpers: "Helpers | None" = None  # Other processes, to share a WARC file's captures with.
    _warned: set[str] = field(default_factory=set)

    @property
    def one_of_several(self) -> bool:
        return bool(self.name)

    def path_of(self, member: str) -> str:
        return "/".join(filter(None, [self.path, member]))

    def found_format(self, name: str) -> None:
        if self.leads:
            self.reading.format = name

    def found_encoding(self, name: str) -> None:
        self.encoding = name
        if self.leads:
            self.reading.encoding = name

    def found_column(self, name: str) -> None:
        if self.leads:
            self.reading.column = name

    def found_fixed_column(self, name: str) -> None:
        """Note the URL's place in a format that leaves no choice."""
        self.meet([name])
        self.found_column(name)
        if self.options.column and self.options.column.strip().lower() not in (name, "1"):
            raise AmbiguousInput(
                Message("this format has no column to choose: leave out {--column}")
            )

    def meet(self, names: Iterable[str]) -> None:
        columns = self.reading.columns
        for name in names:
            if len(columns) >= MAX_COLUMNS:
                return
            if name not in columns:
                columns.append(name)
                for row in self.reading.sample:
                    row.append("")

    def show(self, rows: Sequence[dict[str, Any]]) -> None:
        """Add to the sample, while there is room in it."""
        sample = self.reading.sample
        for row in rows[: SAMPLE_ROWS - len(sample)] if self.leads else ():
            self.meet(row)
            sample.append([_shown(row.get(name)) for name in self.reading.columns])

    def show_instead(self, names: Iterable[str], rows: Sequence[dict[str, Any]]) -> None:
        """Show the rows that a question is about, whichever part they are in."""
        self.reading.columns, self.reading.sample, self.leads = [], [], True
        self.meet(names)
        self.show(rows)

    def warn(self, message: str, kind: str = "") -> None:
        """Add a warning, unless this part already has one of its kind."""
        warnings = self.reading.warnings
        if (kind or message) in self._warned or len(warnings) >= MAX_WARNINGS:
            return
        self._warned.add(kind or message)
        if len(warnings) == MAX_WARNINGS - 1:
            warnings.append(gettext_noop("further warnings are left out"))
        else:
            warnings.append(about(self.name, message) if self.name else message)


Reader = Callable[[Part], Iterator[Batch]]


def read_parts(whole: Part, readers: Sequence[tuple[str, Reader]], kind: str) -> Iterator[Batch]:
    """Read each named member or sheet in turn. Those with no URLs are only warned about."""
    return readers[0][1](whole) if len(readers) == 1 else read_each(whole, readers, kind)


def read_each(whole: Part, readers: Iterable[tuple[str, Reader]], kind: str) -> Iterator[Batch]:
    """As `read_parts`. A reader without a name reads documents, which belong to the whole."""
    reading, found, described, tried = whole.reading, False, False, False
    question: tuple[str, Reading] | None = None
    for name, read in readers:
        label = one_line("/".join(filter(None, [whole.name, name])), 4096)[-255:]
        leads, tried = whole.leads and not described, True
        part = replace(whole, name=label, path=whole.path_of(name), leads=leads, _warned=set())
        before = _snapshot(reading)
        try:
            for batch in read(part):
                # A README.txt must not hide the format and column of the list that follows it.
                found, described = True, described or bool(name)
                yield batch
        except NoRecords as error:
            if isinstance(error, NoURLColumn) and not question:
                question = about(one_line(name), error), _snapshot(reading)
            vars(reading).update(vars(before))
            part.warn(Message("passed over: {cause}", cause=error))
        except InputError as error:
            raise type(error)(about(one_line(name), error) if name else error) from None
    if not found and question:
        vars(reading).update(vars(question[1]))
        raise NoURLColumn(question[0])
    if not found:
        raise NoRecords(
            Message("no {what} holds URLs or documents", what=kind)
            if tried
            else Message("it is empty: no {what}", what=kind)
        )


def _snapshot(reading: Reading) -> Reading:
    sample = [copy.copy(row) for row in reading.sample]
    return replace(reading, columns=list(reading.columns), sample=sample)


def _shown(value: Any) -> str:
    if not isinstance(value, str):
        value = "" if value is None else json.dumps(value, ensure_ascii=False, default=str)
    return one_line(value, _SAMPLE_CELL_CHARS)
