"""`clean`, `documents` and `compare` for Python. docs/python.md is their manual.

Each does all its work before it returns, and gives the answer of the command of its name.
"""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from numbers import Real
from typing import Any, Literal, Unpack

from dedupsite.dedup.compare import Comparison, NothingToCompare
from dedupsite.dedup.run import Run, parsed_batches
from dedupsite.dedup.scope import Scope
from dedupsite.interface import arguments, steps
from dedupsite.interface.arguments import FilePath, ReadingKeywords
from dedupsite.interface.errors import Error, blaming
from dedupsite.interface.inputs import Data, Input, existing_path
from dedupsite.interface.results import CleanResult, CompareResult, DocumentsResult, Remarks, Row
from dedupsite.interface.rows import items_of, json_row
from filters.rules import Rules
from similarity.analysis.sites import Options
from similarity.changes.ignored_text import BadPattern, IgnoredText
from similarity.keep import PREFERENCES, PURPOSES


def clean(
    data: Data,
    *,
    purpose: Literal["pages", "content", "endpoints"] = "pages",
    prefer: Literal["best", "first", "shortest"] = "best",
    rules: Rules | FilePath | None = None,
    scope: Scope | Mapping[str, Any] | None = None,
    significant: str | Iterable[str] = (),
    slugs: int | None = None,
    languages: bool = False,
    **reading: Unpack[ReadingKeywords],
) -> CleanResult:
    """Keep one URL for each page, content page or endpoint, and say what became of each record.

    `data` is a path, several paths, or an iterable of URLs or dicts. Raises Error.
    """
    arguments.check_choice("purpose", purpose, PURPOSES)
    arguments.check_choice("prefer", prefer, PREFERENCES)
    shapes = arguments.checked_shapes(significant, slugs, languages)
    if any(shapes) and purpose != "endpoints":
        raise Error('significant, slugs and languages need purpose="endpoints"')
    options = Options(arguments.checked_rules(rules), purpose, prefer, shapes)
    task, remarks = _task(data, options, scope, reading, explains=True)
    with steps.clean_list(task) as found:
        return CleanResult(map(Row.of, found.outcomes()), remarks, [*filter(None, found.urls())])


def documents(
    data: Data,
    *,
    markdown: bool = False,
    threshold: float | None = None,
    since: Data | None = None,
    report: bool = False,
    rules: Rules | FilePath | None = None,
    scope: Scope | Mapping[str, Any] | None = None,
    **reading: Unpack[ReadingKeywords],
) -> DocumentsResult:
    """Give each content page once, with its main text.

    With `since`, an earlier list or its path, give only the differences; the result's `state` is
    then the full new list. Raises Error.
    """
    arguments.check_switches(markdown=markdown, report=report)
    if isinstance(threshold, bool) or not isinstance(threshold, Real | None):
        raise Error(f"threshold must be a number such as 0.8, not {threshold!r}")
    with blaming("threshold", ValueError):
        method = steps.near_copy_method(None if threshold is None else float(threshold))
    task, remarks = _task(data, Options(arguments.checked_rules(rules)), scope, reading, report)
    earlier = None if since is None else _earlier(since)
    with blaming("since"), steps.document_list(task, markdown, method, earlier) as (found, changes):
        return DocumentsResult(
            (each.row for each in found.documents()) if changes is None else changes.differences(),
            remarks,
            dict(found.summary.drops.most_common()),
            None if changes is None else changes.state(),
            map(Row.of, found.outcomes() if report else ()),
        )


def compare(
    old: Data,
    new: Data,
    *,
    by: Literal["url", "page", "site"] = "url",
    diff: bool = False,
    ignore_text: str | Iterable[str] = (),
    rules: Rules | FilePath | None = None,
    scope: Scope | Mapping[str, Any] | None = None,
    **reading: Unpack[ReadingKeywords],
) -> CompareResult:
    """Say what was added, is gone, has changed or has moved between two crawls. Raises Error."""
    arguments.check_choice("by", by, ("url", "page", "site"))
    arguments.check_switches(diff=diff)
    own_rules, own_scope = arguments.checked_rules(rules), arguments.checked_scope(scope)
    options, remarks = arguments.checked_reading(reading), Remarks([], [])
    inputs = Input(old, "old", options, remarks), Input(new, "new", options, remarks)
    before, after = (Run(own_rules, options.base).in_memory(each.batches()) for each in inputs)
    with blaming("ignore_text", BadPattern):
        ignored = IgnoredText(arguments.strings("ignore_text", ignore_text))
        try:
            found = Comparison(before, after, own_rules, ignored)
        except NothingToCompare as error:
            raise Error(f"{('old', 'new')[error.side]}: {error}") from None
        if by == "site":
            return CompareResult((c._asdict() for c in found.site_changes(own_scope)), remarks)
        lines = (found.page_lines if by == "page" else found.lines)(own_scope, diff)
        return CompareResult((json.loads(line) for _, line in lines), remarks)


def _task(
    data: Data, options: Options, scope: object, reading: Mapping[str, Any], explains: bool
) -> tuple[steps.Task, Remarks]:
    read, own_scope = arguments.checked_reading(reading), arguments.checked_scope(scope)
    remarks = Remarks([], [])
    batches = parsed_batches(Input(data, "data", read, remarks).batches(), options.rules, read.base)
    return steps.Task(batches, read.base, options, own_scope, explains), remarks


def _earlier(since: Data) -> Iterator[Any]:
    if isinstance(since, str | os.PathLike):
        with blaming(path := existing_path(since), OSError):
            yield from steps.earlier_file(path)
    else:
        yield from (json_row(item, number) for number, item in enumerate(items_of(since), 1))
