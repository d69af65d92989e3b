"""What a backend must do. Each method is one atomic step, and only `wait` waits."""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from filters.messages import Message

FORMAT = 1
ORDERS = ("fifo", "lifo", "priority")
DEFAULT_LIMITS = {"maxsize": 0, "lease_seconds": 300.0, "max_tries": 5}
RAN_OUT = "its lease ran out on try %d"

Action = Literal["ack", "give_back", "extend", "bury"]
Need = Literal["items", "room"]


class QueueError(Exception):
    """The queue cannot be reached, is not what was asked for, or does not offer the call."""


class OtherOrder(QueueError):
    """The queue exists, and was made with another order."""


class Counts(NamedTuple):
    waiting: int
    leased: int
    dead: int
    paused: bool


# Plain tuples, since named ones are several times as slow to make.
Entry = tuple[bytes, int, bytes]  # Payload, priority, and the digest to mark seen, or b"".
Taken = tuple[Any, bytes, int, int]  # Handle, payload, priority, tries.


class Store(ABC):
    where: str
    faults: tuple[type[Exception], ...]
    order: str
    maxsize: int

    @abstractmethod
    def open(self, order: str | None, limits: dict[str, Any]) -> None:
        """Create the queue or check its record, and then store the limits that were given."""

    @abstractmethod
    def put(self, entries: Sequence[Entry], only_unseen: bool) -> list[bool]:
        """Say of each entry whether it was queued. The list ends at the first without room."""

    @abstractmethod
    def hold(self, payload: bytes, priority: int, seconds: float) -> Any:
        """Put an item as leased already, and return the handle, or None if there is no room."""

    @abstractmethod
    def take(self, most: int, leased: bool, seconds: float | None) -> list[Taken]:
        """Bring back what has run out, and then lease or remove the next items."""

    @abstractmethod
    def settle(self, action: Action, handles: Sequence[Any], detail: Any) -> list[bool]:
        """Say of each lease whether it was still held. `detail` is the seconds or the reason."""

    @abstractmethod
    def add_dead(self, payload: bytes, priority: int, reason: str) -> None:
        """Keep as a dead letter an item that was taken, without ending any lease on it."""

    def reject(self, taken: Taken, leased: bool, reason: str) -> None:
        handle, payload, priority, _ = taken
        if leased:
            self.settle("bury", [handle], reason)
        else:
            self.add_dead(payload, priority, reason)

    def untake(self, handles: Sequence[Any]) -> None:
        """Undo leases that never reached the caller."""
        if handles:
            self.settle("give_back", handles, None)

    @abstractmethod
    def wait(self, need: Need, seconds: float) -> None:
        """Sleep until the need may be met, or for this long."""

    @abstractmethod
    def counts(self) -> Counts:
        """Bring back what has run out, count, and bring `maxsize` up to date."""

    @abstractmethod
    def peek(self, most: int) -> list[bytes]: ...

    @abstractmethod
    def dead_letters(self, most: int) -> list[tuple[bytes, str]]: ...

    @abstractmethod
    def retry_dead(self) -> int: ...

    @abstractmethod
    def set_paused(self, paused: bool) -> None: ...

    @abstractmethod
    def purge(self, seen: bool) -> None: ...

    @abstractmethod
    def close(self) -> None: ...


def new_record(order: str | None) -> str:
    return json.dumps({"format": FORMAT, "order": order or "fifo"})


def agreed_order(where: str, record: str | bytes, wanted: str | None) -> str:
    try:
        fields = json.loads(record)
        version, order = fields["format"], str(fields.get("order"))
    except (ValueError, KeyError, TypeError):
        raise QueueError(Message("{what} has a damaged record", what=where)) from None
    if version != FORMAT:
        raise QueueError(
            Message(
                "{what} has format {version}, and this dedupsite reads {known}",
                what=where,
                version=version,
                known=FORMAT,
            )
        )
    if order not in ORDERS:
        raise QueueError(Message("{what} has a damaged record", what=where))
    if wanted not in (None, order):
        raise OtherOrder(
            Message(
                "{what} was made with order={order}, not {wanted}",
                what=where,
                order=repr(order),
                wanted=repr(wanted),
            )
        )
    return order
