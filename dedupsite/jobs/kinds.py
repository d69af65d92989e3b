"""The kinds of job. Other apps register theirs in `ready()`, so this one imports none of them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple


class Cure(NamedTuple):
    label: str
    page: str
    permission: str


class Origin(NamedTuple):
    """What a job is for."""

    collection: str = ""
    page: str = ""
    cure: Cure | None = None  # For a failure that a retry would repeat.
    outdated: bool = False  # That is gone, or has a newer job.
    has_question: bool = False  # It stopped only to ask something, which is no fault.


@dataclass(frozen=True)
class Kind:
    """`run` takes the lease and the job's arguments. It may start again after any step.

    The other functions take the job's row.
    """

    run: Callable[..., None]
    quick: bool = False  # Somebody is waiting for it, so it must not queue behind bulk work.
    cancellable: bool = True
    unit: Literal["", "bytes", "URLs"] = ""  # That of its progress, if it advances evenly.
    origin: Callable[[Any], Origin] = lambda _: Origin()
    results: Callable[[Any], list[str]] = lambda _: []  # What it has done so far, as messages.
    is_short: Callable[[Any], bool] = lambda _: False  # Then it may pass bulk work.
    start_anew: Callable[[Any], bool] | None = None  # In place of going on after a failure.


KINDS: dict[str, Kind] = {}


def register(name: str, kind: Kind) -> None:
    KINDS[name] = kind


def is_quick(name: str) -> bool:
    return name in KINDS and KINDS[name].quick


def is_cancellable(name: str) -> bool:
    return name not in KINDS or KINDS[name].cancellable


def origin_of(job: Any) -> Origin:
    return KINDS[job.kind].origin(job) if job.kind in KINDS else Origin()
