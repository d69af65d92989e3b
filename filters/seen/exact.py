"""Exact filters store a digest of each item."""

import hashlib
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from filters.seen.base import Item, SeenFilter, as_bytes
from filters.seen.parameters import Parameters

# For each: its usual size in bytes, and its greatest.
SIZES = {
    "blake2b": (16, 64),
    "md5": (16, 16),
    "md5-16": (8, 8),
    "sha1": (20, 20),
    "sha256": (32, 32),
}
_LEAST_SIZE = 8


def digest_parameters(given: Parameters) -> Parameters:
    """Fill in the digest and its size. Raises ValueError."""
    name = given.get("digest", "blake2b")
    if name not in SIZES:
        raise ValueError(f"digest must be one of {', '.join(SIZES)}, not {name!r}")
    usual, most = SIZES[name]
    size = given.get("digest_size", usual)
    if not _LEAST_SIZE <= size <= most:
        raise ValueError(f"digest_size for {name} must be from {_LEAST_SIZE} to {most} bytes")
    return {"digest": name, "digest_size": size}


def with_digest_size(given: Parameters) -> Parameters:
    """Naming a digest asks for its usual size too: a filter of shortened ones is another."""
    return given | digest_parameters(given) if "digest" in given else given


class ExactFilter(SeenFilter):
    _digests: Callable[[Iterable[bytes]], list[bytes]]

    def hexdigest(self, item: Item) -> str:
        """Return what stands for the item in this filter."""
        return self._digests([as_bytes(item)])[0].hex()

    def _use_digest(self, parameters: Parameters) -> None:
        name, size = parameters["digest"], parameters["digest_size"]
        self._digest_size = size
        if name == "blake2b":
            self._digests = partial(
                _by_copying, hashlib.blake2b(digest_size=size).copy, slice(size)
            )
        else:
            start = 4 if name == "md5-16" else 0  # Hex digits 8 to 24.
            empty = hashlib.new(name.removesuffix("-16"), usedforsecurity=False)
            self._digests = partial(_by_copying, empty.copy, slice(start, start + size))


def answers_for(digests: list[bytes], known: set[bytes]) -> list[bool]:
    """Say of each whether it is known or has come before, and add it to the known."""
    return [digest in known or bool(known.add(digest)) for digest in digests]  # type: ignore[func-returns-value]


def _by_copying(new: Callable[[], Any], part: slice, items: Iterable[bytes]) -> list[bytes]:
    digests = []
    for item in items:
        digest = new()  # Copying a prepared hash takes half the time of making one.
        digest.update(item)
        digests.append(digest.digest()[part])
    return digests
