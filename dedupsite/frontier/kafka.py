"""A queue in a Kafka topic. An offset is committed once every item before it is acknowledged."""

import logging
import re
import sys
import threading
import weakref
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NoReturn, TypeVar

from confluent_kafka import Consumer, KafkaError, KafkaException, Producer, TopicPartition

from dedupsite.frontier.items import decode_or_keep
from dedupsite.frontier.store import Action, Entry, Need, QueueError, Store, Taken
from filters.messages import Message, gettext_noop
from filters.urls.canonical import InvalidURL, canonical_url, host_of

T = TypeVar("T")
log = logging.getLogger(__name__)

_TOPIC = re.compile(r"[A-Za-z0-9._-]{1,240}")
_CONNECT_SECONDS = 10
_READ_AHEAD = 1000
_POLL_SECONDS = 0.1
_REBALANCING = {
    KafkaError.REBALANCE_IN_PROGRESS,
    KafkaError.ILLEGAL_GENERATION,
    KafkaError.UNKNOWN_MEMBER_ID,
    KafkaError._ASSIGNMENT_LOST,
}


@dataclass(eq=False)
class _Partition:
    """What has been read of a partition since this consumer was last given it."""

    number: int
    unacknowledged: dict[int, bytes] = field(default_factory=dict)  # Payloads, by offset.
    end: int = 0
    revoked: bool = False


class KafkaStore(Store):
    faults = (KafkaException, BufferError)
    order, maxsize = "fifo", 0

    def __init__(self, brokers: str, options: dict[str, str], name: str) -> None:
        if not _TOPIC.fullmatch(name):
            raise ValueError(
                gettext_noop("a Kafka topic's name has only ASCII letters, digits and . _ -")
            )
        if "@" in brokers or not brokers.strip("/"):
            raise ValueError(
                gettext_noop("write kafka://HOST:PORT, with any sasl.password in the query")
            )
        self.where = Message("the queue {name} in {place}", name=repr(name), place="Kafka")
        self._topic = name
        self._options = {"bootstrap.servers": brokers.strip("/"), **options}
        groups = {self._options.pop(key) for key in ("group", "group.id") if key in self._options}
        if len(groups) > 1:
            raise ValueError(gettext_noop("group and group.id name the same thing, and differ"))
        self._group = groups.pop() if groups else "dedupsite"
        self._paused = False
        self._closing = threading.Event()
        self._producer: Any = None
        self._consumer: Any = None
        self._partitions: dict[int, _Partition] = {}
        self._ready: deque[tuple[_Partition, int]] = deque()
        self._outage: KafkaError | None = None
        # Two locks, so that a thread that waits for items does not hold up acknowledgements.
        self._reading, self._settling = threading.Lock(), threading.RLock()

    def open(self, order: str | None, limits: dict[str, Any]) -> None:
        if order not in (None, "fifo"):
            self._refuse(f"order={order!r}")
        if given := [limit for limit, value in limits.items() if value]:
            self._refuse(given[0])
        usual = {"message.timeout.ms": 30_000, "linger.ms": 1}
        self._producer = Producer(self._settings(usual, {"enable.idempotence": True}))
        _patiently(self._producer.list_topics, self._topic, _CONNECT_SECONDS)

    def _settings(self, usual: dict[str, Any], fixed: dict[str, Any]) -> dict[str, Any]:
        # At warning level, each of the two clients would complain of the other's options.
        return usual | {"log_level": 3, "logger": log} | self._options | fixed

    def put(self, entries: Sequence[Entry], only_unseen: bool) -> list[bool]:
        if any(digest for _, _, digest in entries):
            self._refuse("a seen-set")
        if any(priority for _, priority, _ in entries):
            self._refuse("priorities")
        return [True] * self._send(self._topic, [payload for payload, _, _ in entries], {})

    def _send(self, topic: str, payloads: list[bytes], headers: dict[str, str]) -> int:
        """Return how many went. One that the client refuses raises only if it is the first."""
        reports: list[KafkaError | None] = []
        sent = 0
        for payload in payloads:
            try:
                self._producer.produce(
                    topic,
                    payload,
                    _host(payload),
                    headers=headers,
                    on_delivery=lambda error, _: reports.append(error),
                )
            except self.faults:
                if not sent:
                    raise
                break
            sent += 1
        while len(reports) < sent:
            _patiently(self._producer.flush, 0.1)
        if error := next(filter(None, reports), None):
            raise KafkaException(error)
        return sent

    def take(self, most: int, leased: bool, seconds: float | None) -> list[Taken]:
        if seconds:
            self._refuse("a lease's length")
        if len(self._ready) < most:
            self._read(0)
        with self._settling:
            batch: list[Taken] = []
            while self._ready and len(batch) < most:
                partition, offset = handle = self._ready.popleft()
                if not partition.revoked:
                    batch.append((handle, partition.unacknowledged[offset], 0, 1))
            handles, committed = [handle for handle, *_ in batch], False
            try:
                committed = leased or self._commit(handles)
            finally:
                if not committed:
                    self.untake(handles)
        return batch if committed else []

    def untake(self, handles: Sequence[Any]) -> None:
        self._ready.extendleft(reversed(handles))

    def settle(self, action: Action, handles: Sequence[Any], detail: Any) -> list[bool]:
        if action != "ack":
            self._refuse(action)
        with self._settling:
            held = {(p, at) for p, at in handles if not p.revoked and at in p.unacknowledged}
            if not self._commit(list(held)):
                # They may come again, but must not hold back the commits that follow.
                _forget(list(held))
                held.clear()
        answers = []
        for handle in handles:
            answers.append(handle in held)
            held.discard(handle)
        return answers

    def _commit(self, handles: list[tuple[_Partition, int]]) -> bool:
        """Returns False, and changes nothing, if the group is sharing its partitions anew."""
        done, offsets = set(handles), []
        for part in {partition for partition, _ in handles}:
            end = part.end  # Before the copy, since another thread may be reading on.
            waiting = (at for at in list(part.unacknowledged) if (part, at) not in done)
            offsets.append(TopicPartition(self._topic, part.number, next(waiting, end)))
        try:
            if offsets:
                stored = _patiently(self._consumer.commit, offsets=offsets, asynchronous=False)
                if failed := next((each.error for each in stored if each.error), None):
                    raise KafkaException(failed)
        except KafkaException as error:
            if error.args[0].code() in _REBALANCING:
                return False
            raise
        _forget(handles)
        return True

    def add_dead(self, payload: bytes, priority: int, reason: str) -> None:
        self._send(f"{self._topic}.dead", [payload], {"reason": reason})

    def reject(self, taken: Taken, leased: bool, reason: str) -> None:
        handle, payload, priority, _ = taken
        self.add_dead(payload, priority, reason)
        if leased:
            self.settle("ack", [handle], None)

    def wait(self, need: Need, seconds: float) -> None:
        self._read(seconds)

    def _read(self, seconds: float) -> None:
        if not self._reading.acquire(timeout=seconds):
            return
        try:
            self._consumer = self._consumer or self._join()
            self._pause(False)
            messages = _patiently(self._consumer.consume, 1, seconds) if seconds else []
            for message in messages or self._consumer.consume(_READ_AHEAD, 0):
                self._keep(message)
        finally:
            self._reading.release()
        outage, self._outage = self._outage, None
        if outage and not self._ready:
            raise KafkaException(outage)

    def stay_in_group(self) -> None:
        """Poll while items are held, or the group would hand them to another consumer too."""
        with self._reading:
            held = any(each.unacknowledged for each in list(self._partitions.values()))
            if held and not self._closing.is_set():
                with suppress(KafkaException):  # The next read meets it again.
                    self._pause(len(self._ready) >= _READ_AHEAD)
                    for message in self._consumer.consume(_READ_AHEAD, 0):
                        self._keep(message)

    def _pause(self, paused: bool) -> None:
        if paused or self._paused:
            change = self._consumer.pause if paused else self._consumer.resume
            change(self._consumer.assignment())
        self._paused = paused

    def _keep(self, message: Any) -> None:
        if error := message.error():
            if error.code() != KafkaError.UNKNOWN_TOPIC_OR_PART:
                self._outage = error
            return
        number, offset = message.partition(), message.offset()
        partition = self._partitions.setdefault(number, _Partition(number))
        partition.unacknowledged[offset] = message.value() or b""
        partition.end = offset + 1
        self._ready.append((partition, offset))

    def _join(self) -> Any:
        """Only a client that reads joins the group, or it would sit on partitions."""
        usual = {"auto.offset.reset": "earliest", "allow.auto.create.topics": True}
        fixed = {"group.id": self._group, "enable.auto.commit": False, "error_cb": self._on_error}
        consumer = Consumer(self._settings(usual, fixed))
        consumer.subscribe([self._topic], on_revoke=self._on_revoke, on_lost=self._on_revoke)
        values = (weakref.ref(self), self._closing)
        threading.Thread(target=_keep_polling, args=values, daemon=True).start()
        return consumer

    def _on_revoke(self, consumer: Any, revoked: list[Any]) -> None:
        if self._paused:  # A partition would come back still paused.
            consumer.resume(revoked)
        for each in revoked:
            if partition := self._partitions.pop(each.partition, None):
                partition.revoked = True

    def _on_error(self, error: KafkaError) -> None:
        if error.code() == KafkaError._ALL_BROKERS_DOWN:
            self._outage = error

    def close(self) -> None:
        self._closing.set()
        with self._reading, self._settling:
            if self._consumer is not None:
                _patiently(self._consumer.close)
            self._producer = None

    def _refuse(self, what: str) -> NoReturn:
        raise QueueError(
            Message(
                "a Kafka queue offers only put, get and acknowledge, and not {feature}",
                feature=what,
            )
        )

    def hold(self, payload: bytes, priority: int, seconds: float) -> NoReturn:
        self._refuse("holding an item back")

    def counts(self) -> NoReturn:
        self._refuse("counts")

    def peek(self, most: int) -> NoReturn:
        self._refuse("peek")

    def dead_letters(self, most: int) -> NoReturn:
        self._refuse("dead_letters")

    def retry_dead(self) -> NoReturn:
        self._refuse("retry_dead")

    def set_paused(self, paused: bool) -> NoReturn:
        self._refuse("pausing")

    def purge(self, seen: bool) -> NoReturn:
        self._refuse("purge")


def _keep_polling(store: "weakref.ref[KafkaStore]", closing: threading.Event) -> None:
    while not closing.wait(_POLL_SECONDS) and (alive := store()):
        alive.stay_in_group()
        del alive


def _forget(handles: list[tuple[_Partition, int]]) -> None:
    for partition, offset in handles:
        del partition.unacknowledged[offset]


def _host(payload: bytes) -> bytes:
    """The key that chooses the partition. Items without a URL share one, and so keep order."""
    item = decode_or_keep(payload)
    url = item.get("url") if isinstance(item, dict) else item
    try:
        return host_of(canonical_url(url)).encode() if isinstance(url, str) else b"-"
    except InvalidURL:
        return b"-"


def _patiently(call: Callable[..., T], *values: Any, **named: Any) -> T:
    """The driver waits in C, which would stop every greenlet, so gevent lends it a real thread."""
    monkey = sys.modules.get("gevent.monkey")
    if not (monkey and monkey.is_module_patched("socket")):
        return call(*values, **named)
    result: T = sys.modules["gevent"].get_hub().threadpool.apply(call, values, named)
    return result
