"""Checks a call's arguments, all of them before anything is stored."""

import math
import time
from collections.abc import Iterable
from typing import Any

from dedupsite.frontier.items import digest, encode
from dedupsite.frontier.store import Entry
from filters.messages import Message

# Redis holds scores, and Lua all numbers, as doubles.
LARGEST = 2**53
_LONGEST_LEASE = 10**9
# A lease that runs out wakes nobody, and a waiter can die with the signal that it took.
LONGEST_WAIT = 0.5


def whole(name: str, value: Any, least: int) -> int:
    if not isinstance(value, int) or isinstance(value, bool):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    if not least <= value <= LARGEST:
        raise ValueError(
            Message(
                "{option} must be from {least} to 2**53, not {value}",
                option=name,
                least=least,
                value=value,
            )
        )
    return value


def duration(name: str, value: Any) -> float | None:
    if value is None:
        return None
    if not isinstance(value, int | float) or isinstance(value, bool):
        raise TypeError(f"{name} must be a number, not {value!r}")
    if not 0 < value <= _LONGEST_LEASE:
        raise ValueError(
            Message(
                "{option} must be above 0 and at most {most}, not {value}",
                option=name,
                most=f"{_LONGEST_LEASE:,}",
                value=value,
            )
        )
    return float(value)


def deadline(block: bool, timeout: float | None) -> float:
    if not block:
        return -math.inf
    if timeout is None:
        return math.inf
    if not timeout >= 0:
        raise ValueError(f"timeout must be a non-negative number, not {timeout}")
    return time.monotonic() + timeout


def entries(
    items: Iterable[Any], priority: int | Iterable[int], keys: Iterable[str | bytes] | None
) -> list[Entry]:
    payloads = [encode(item) for item in several("items", items)]
    if isinstance(priority, Iterable):
        priorities = [whole("priority", each, -LARGEST) for each in priority]
    else:
        priorities = [whole("priority", priority, -LARGEST)] * len(payloads)
    digests = [b""] * len(payloads) if keys is None else [*map(digest, several("keys", keys))]
    for name, given in (("priorities", priorities), ("keys", digests)):
        if len(given) != len(payloads):
            raise ValueError(f"there are {len(payloads)} items and {len(given)} {name}")
    return list(zip(payloads, priorities, digests, strict=True))


def several(name: str, values: Iterable[Any]) -> Iterable[Any]:
    if values is None or isinstance(values, str | bytes | dict):
        raise TypeError(f"{name} must be a list or the like, not {type(values).__name__}")
    return values
