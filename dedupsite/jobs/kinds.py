"""The kinds of job. Other apps register theirs in `ready()`, so this one imports none of them."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Kind:
    """`run` takes the lease and the job's arguments. It may start again after any step."""

    run: Callable[..., None]
    quick: bool = False  # Somebody is waiting for it, so it must not queue behind bulk work.
    cancellable: bool = True


KINDS: dict[str, Kind] = {}


def register(name: str, kind: Kind) -> None:
    KINDS[name] = kind


def is_quick(name: str) -> bool:
    return name in KINDS and KINDS[name].quick


def is_cancellable(name: str) -> bool:
    return name not in KINDS or KINDS[name].cancellable
