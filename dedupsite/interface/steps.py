"""The steps of `clean` and `documents`, which the commands and the functions both run."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from dedupsite.dedup.clean.clean_list import CleanList
from dedupsite.dedup.keys import CanonicalBatch
from dedupsite.dedup.scope import Scope
from dedupsite.readers import InputError
from similarity.analysis.results import Decisions
from similarity.analysis.sites import Options

if TYPE_CHECKING:  # `clean` starts sooner without them.
    from dedupsite.dedup.corpus.document_changes import DocumentChanges
    from dedupsite.dedup.corpus.document_list import DocumentList
    from similarity.lsh.methods import Method


class Task(NamedTuple):
    """Records, and how to judge them."""

    batches: Iterable[tuple[str, CanonicalBatch]]
    base: str | None
    options: Options
    scope: Scope
    explains: bool  # Whether each record's outcome will be asked for.
    decisions: Callable[[Sequence[int]], Decisions] = lambda places: Decisions()


@contextmanager
def clean_list(task: Task, processes: int = 1) -> Iterator[CleanList]:
    rules = task.options.rules
    skips = not (rules.steps or task.scope or task.options.purpose == "endpoints")
    with CleanList(rules, task.base, task.explains, skips, processes) as found:
        _judge(found, task)
        yield found


@contextmanager
def document_list(
    task: Task, markdown: bool, method: "Method | None", earlier: Iterable[Any] | None
) -> Iterator[tuple["DocumentList", "DocumentChanges | None"]]:
    """Give the documents, and how they differ from any earlier ones. Those raise InputError."""
    from dedupsite.dedup.corpus.document_list import DocumentList

    with ExitStack() as stack:
        found = DocumentList(task.options.rules, task.base, task.explains, markdown)
        stack.enter_context(found)
        changes = None
        if earlier is not None:
            from dedupsite.dedup.corpus.document_changes import DocumentChanges

            # The two refer to each other. Parted, they need no collector to free their files.
            for hook in ("was_a_document", "on_judged"):
                stack.callback(setattr, found, hook, getattr(found, hook))
            changes = stack.enter_context(DocumentChanges(earlier, found))
        _judge(found, task._replace(options=replace(task.options, purpose="content")))
        if method:
            found.drop_near_copies(method)
        yield found, changes


def near_copy_method(threshold: float | None) -> "Method | None":
    """Raises ValueError."""
    from similarity.lsh.methods import Method

    return None if threshold is None else Method.of("combined", threshold)


def earlier_file(path: str) -> Iterator[dict[str, Any]]:
    """Yield the rows of an earlier output of `documents`. Raises InputError and OSError."""
    from dedupsite.dedup.corpus.earlier_documents import earlier_rows

    if os.path.exists(path) and not os.path.isfile(path) and not os.path.samefile(path, os.devnull):
        raise InputError("it must be a file, not a pipe or a folder")
    with open(path, "rb") as file:
        yield from earlier_rows(file)


def _judge(found: CleanList, task: Task) -> None:
    found.read(task.batches)
    found.judge(task.options, task.decisions(found.places), task.scope)
