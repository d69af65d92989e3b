"""A queue in Redis or Redis Cluster. Each step is one script, and so one round trip."""

import os
from collections.abc import Sequence
from functools import cache
from hashlib import sha1
from itertools import chain
from struct import Struct
from typing import Any

from redis.exceptions import NoScriptError, RedisClusterException, RedisError

from dedupsite.frontier import redis_scripts as scripts
from dedupsite.frontier.store import (
    DEFAULT_LIMITS,
    Action,
    Counts,
    Entry,
    Need,
    Store,
    Taken,
    agreed_order,
    new_record,
)
from filters.messages import Message
from filters.redis_clients import connect, connect_to_cluster

_HEADER = Struct(">QqI")  # Place, priority, failed tries.
_SENT = Struct(">IqI")  # Length, and the header without its place.
_RECEIVED = Struct(">I8xqI")  # Length, and the header.
_YES = ord("1")
_RETRY_STEP = 2000


@cache
def _sha(script: str) -> bytes:
    return sha1(script.encode(), usedforsecurity=False).hexdigest().encode()


class RedisStore(Store):
    faults = (RedisError, RedisClusterException, OSError)

    def __init__(self, url: str, name: str) -> None:
        self.where = Message("the queue {name} in {place}", name=repr(name), place="Redis")
        self._url = url
        self._key = f"{{dedupsite:queue:{name}}}".encode()
        self._redis: Any = None

    def open(self, order: str | None, limits: dict[str, Any]) -> None:
        clustered = self._url.partition("://")[0].endswith("+cluster")
        self._redis = (connect_to_cluster if clustered else connect)(self._url)
        fields = {"record": new_record(order)} | DEFAULT_LIMITS | limits
        self._record = self._redis.eval(scripts.OPEN, 1, self._key, *chain(*fields.items()))
        self.order = agreed_order(self.where, self._record, order)
        self.maxsize = int(self._run(scripts.SET, *chain(*limits.items())))

    def _run(self, script: str, *values: Any) -> Any:
        try:
            return self._redis.execute_command(
                "EVALSHA", _sha(script), 1, self._key, self._record, *values
            )
        except NoScriptError:  # Nothing has run, so this is no second try.
            return self._redis.eval(script, 1, self._key, self._record, *values)

    def put(self, entries: Sequence[Entry], only_unseen: bool) -> list[bool]:
        packed = b"".join(
            b"%c%b%b%b" % (len(digest), digest, _SENT.pack(len(payload) + 12, priority, 0), payload)
            for payload, priority, digest in entries
        )
        return [answer == _YES for answer in self._run(scripts.PUT, int(only_unseen), packed)]

    def hold(self, payload: bytes, priority: int, seconds: float) -> Any:
        token, tail = os.urandom(12), _HEADER.pack(0, priority, 0)[8:] + payload
        return token if self._run(scripts.HOLD, token, seconds, tail) else None

    def take(self, most: int, leased: bool, seconds: float | None) -> list[Taken]:
        token = os.urandom(8) if leased else b""
        packed = self._run(scripts.TAKE, most, token, seconds or b"")
        batch: list[Taken] = []
        at = 0
        while at < len(packed):
            length, priority, failed = _RECEIVED.unpack_from(packed, at)
            start, at = at + _RECEIVED.size, at + 4 + length
            handle = token and token + (len(batch) + 1).to_bytes(4)
            batch.append((handle, packed[start:at], priority, failed + 1))
        return batch

    def settle(self, action: Action, handles: Sequence[Any], detail: Any) -> list[bool]:
        answers = self._run(scripts.SETTLE, action, b"".join(handles), detail or b"")
        return [answer == _YES for answer in answers]

    def add_dead(self, payload: bytes, priority: int, reason: str) -> None:
        self._run(scripts.ADD_DEAD, _HEADER.pack(0, priority, 0) + payload, reason)

    def wait(self, need: Need, seconds: float) -> None:
        # Redis counts in milliseconds, and takes 0 for ever.
        self._redis.bzpopmin([b"%b:%b" % (self._key, need.encode())], max(seconds, 0.002))

    def counts(self) -> Counts:
        waiting, leased, dead, paused, self.maxsize = self._run(scripts.COUNTS)
        return Counts(waiting, leased, dead, bool(paused))

    def peek(self, most: int) -> list[bytes]:
        return [entry[_HEADER.size :] or entry for entry in self._run(scripts.PEEK, most - 1)]

    def dead_letters(self, most: int) -> list[tuple[bytes, str]]:
        letters = []
        for letter in self._run(scripts.DEAD_LETTERS, most - 1):
            end = 4 + int.from_bytes(letter[:4])
            letters.append((letter[end + _HEADER.size :], letter[4:end].decode(errors="replace")))
        return letters

    def retry_dead(self) -> int:
        # Only as many as are there now, or those that die again would keep this going.
        dead, done = self.counts().dead, 0
        while moved := int(self._run(scripts.RETRY_DEAD, min(dead - done, _RETRY_STEP))):
            done += moved
        return done

    def set_paused(self, paused: bool) -> None:
        self._run(scripts.SET, "paused", int(paused))

    def purge(self, seen: bool) -> None:
        self._run(scripts.PURGE, int(bool(seen)))

    def close(self) -> None:
        if self._redis is not None:
            self._redis.close()
