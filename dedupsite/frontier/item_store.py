"""Keeps each item's last value, and a claim on the items that are on their way to storage.

A batch of steps is atomic, and may be sent again if its answer was lost.

| Step | If the token holds the claim | Otherwise |
| --- | --- | --- |
| claim | extends it | `busy` under a live claim, `same` for the stored value, else takes it |
| renew | extends it | |
| remember | stores the value, and ends it | another stored value is now in doubt |
| release | ends it | |
| doubt | ends it, and the stored value is in doubt | |

A claim that runs out puts the value in doubt too, since its item may have been stored. A value in
doubt is empty, and so the key's next item counts as changed.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import parse_qsl, unquote, urlencode

from filters.server_urls import UNREADABLE, spills_password

FORMAT = 1
SCHEMES = ("memory", "disk", "redis", "rediss", "unix")

Action = Literal["claim", "renew", "remember", "release", "doubt"]
Answer = Literal["new", "changed", "same", "busy", "done"]


class ItemStoreError(Exception):
    """The store cannot be reached, or is not what was asked for."""


class Step(NamedTuple):
    action: Action
    key: bytes
    token: bytes
    value: bytes


class ItemStore(ABC):
    """Any thread may use it, but only one at a time."""

    where: str
    faults: tuple[type[Exception], ...]

    def open(self, key_fields: Sequence[str]) -> None:
        """Create the store, or check its record."""
        with self._reporting():
            stored = self._open(json.dumps({"format": FORMAT, "key": list(key_fields)}))
        try:
            record = json.loads(stored)
            if (version := record["format"]) != FORMAT:
                raise ItemStoreError(
                    f"{self.where} has format {version}, and this dedupsite reads {FORMAT}"
                )
            stored_fields = record["key"]
        except (ValueError, KeyError, TypeError):
            raise ItemStoreError(f"{self.where} has a damaged record") from None
        if stored_fields != list(key_fields):
            raise ItemStoreError(
                f"{self.where} was made with the key fields {stored_fields}, not "
                f"{list(key_fields)}. To start another, add name=NAME to its URL's query."
            )

    def apply(self, steps: Sequence[Step], lease_seconds: float) -> list[Answer]:
        with self._reporting():
            return self._apply(steps, lease_seconds)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except self.faults as error:
            raise ItemStoreError(f"cannot use {self.where}: {error}") from error

    @abstractmethod
    def _open(self, record: str) -> str | bytes:
        """Store the record unless there is one, and return the one that is there."""

    @abstractmethod
    def _apply(self, steps: Sequence[Step], lease_seconds: float) -> list[Answer]: ...

    @abstractmethod
    def close(self) -> None: ...


def split_name(url: str, default: str) -> tuple[str, str]:
    """Return the URL without its `name` option, and that name. Raises ValueError."""
    scheme, separator, rest = url.partition("://")
    if (scheme := scheme.lower()) not in SCHEMES or not separator:
        listed = ", ".join(f"{known}://" for known in SCHEMES)
        raise ValueError(f"the URL must start with one of {listed}")
    address, _, query = rest.partition("?")
    options = dict(parse_qsl(query, keep_blank_values=True))
    name = options.pop("name", default)
    if scheme not in ("memory", "disk"):
        if spills_password(address, options):
            raise ValueError(UNREADABLE)
    elif options:
        raise ValueError(f"{scheme}:// has no option {next(iter(options))!r}; it takes name")
    if not name or not name.isprintable():
        raise ValueError("the name must be printable, and not empty")
    return f"{scheme}://{address}{'?' if options else ''}{urlencode(options)}", name


def open_item_store(url: str, name: str, key_fields: Sequence[str]) -> ItemStore:
    """Takes what `split_name` returns. Raises ItemStoreError, or ValueError for a bad URL."""
    from dedupsite.frontier.item_store_redis import RedisItemStore
    from dedupsite.frontier.item_store_sqlite import SQLiteItemStore

    scheme, _, address = url.partition("://")
    store: ItemStore
    if scheme == "memory":
        if address:
            raise ValueError("memory:// takes no path, since it stores nothing")
        store = SQLiteItemStore(None, name)
    elif scheme == "disk":
        if not address:
            raise ValueError("the URL names no folder, as in disk:///var/crawl/items")
        store = SQLiteItemStore(Path(unquote(address)).absolute(), name)
    else:
        store = RedisItemStore(url, name)
    try:
        store.open(key_fields)
    except BaseException:
        store.close()
        raise
    return store
