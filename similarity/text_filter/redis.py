"""A text filter's store in one Redis hash, so that Redis cannot lose only a part of it."""

import random
import secrets
import struct
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from redis import RedisError

from filters.redis_clients import connect
from filters.seen.redis_set import STILL_THERE, record_key
from similarity.text_filter.store import TOTALS_KEY, Changes, Rows, Store, Table

# Others wait this long for a writer that was killed in its turn. A writer that outlasts it, and
# is overtaken, only has to do its step again.
LEASE_MILLISECONDS = 3000
_LONGEST_POLL = 0.004  # seconds

_LENGTH = struct.Struct(">I")

# KEYS has the hash and the lease. Rows travel packed in one string, each as its key, the length of
# its value and the value: the client would take longer over separate arguments than over all else.
_TOTALS = f"(redis.call('HGET', KEYS[1], '{Table.TOTALS.value}{TOTALS_KEY.decode()}') or '')"
_GET = """
local prefix, size, packed, rows = ARGV[2], tonumber(ARGV[3]), ARGV[4], {}
for start = 1, #packed, size * 2000 do
  local fields, count = {}, 0
  for at = start, math.min(start + size * 2000 - 1, #packed), size do
    count = count + 1
    fields[count] = prefix .. string.sub(packed, at, at + size - 1)
  end
  local values = redis.call('HMGET', KEYS[1], unpack(fields))
  for n = 1, count do
    if values[n] then
      rows[#rows + 1] = string.sub(fields[n], 2) .. struct.pack('>I4', #values[n])
      rows[#rows + 1] = values[n]
    end
  end
end
return table.concat(rows)
"""
_BEGIN = f"return redis.call('SET', KEYS[2], ARGV[2], 'NX', 'PX', ARGV[3]) and {_TOTALS}"
_RELEASE = "if redis.call('GET', KEYS[2]) == ARGV[2] then redis.call('DEL', KEYS[2]) end"
# Every write changes the totals, so they tell whether the turn was really undisturbed.
_COMMIT = f"""
if {_TOTALS} ~= ARGV[3] then return 0 end
for part = 4, #ARGV, 3 do
  local prefix, form, packed = ARGV[part], '>c' .. ARGV[part + 1] .. 'I4c0', ARGV[part + 2]
  local at, pending, count, key, value = 1, {{}}, 0
  while at <= #packed do
    key, value, at = struct.unpack(form, packed, at)
    if value == '' then
      redis.call('HDEL', KEYS[1], prefix .. key)
    else
      pending[count + 1], pending[count + 2], count = prefix .. key, value, count + 2
    end
    if count == 4000 or (count > 0 and at > #packed) then
      redis.call('HSET', KEYS[1], unpack(pending, 1, count))
      count = 0
    end
  end
end
{_RELEASE}
return 1
"""


class RedisStore(Store):
    faults = (RedisError,)

    def __init__(self, url: str, name: str) -> None:
        self.where = f"the text filter {name!r} in Redis"
        self._keys = [f"{record_key(name)}:texts", f"{record_key(name)}:texts:lease"]
        self._redis: Any = connect(url)
        self._scripts: dict[str, Any] = {
            source: self._redis.register_script(STILL_THERE + source)
            for source in (_GET, _BEGIN, _RELEASE, _COMMIT)
        }
        self._record = self._token = self._totals = b""

    def _run(self, source: str, *arguments: bytes | str | int) -> Any:
        return self._scripts[source](self._keys, [self._record, *arguments])

    def open(self, record: str) -> bytes:
        if (stored := self._redis.hget(self._keys[0], "parameters")) is None:
            self._redis.hsetnx(self._keys[0], "parameters", record)
            stored = self._redis.hget(self._keys[0], "parameters")
        self._record = stored
        return bytes(stored or b"")

    def get(self, table: Table, keys: Collection[bytes]) -> Rows:
        if not keys:
            return {}
        size, rows, at = len(next(iter(keys))), {}, 0
        packed = self._run(_GET, table.value, size, b"".join(keys))
        head = struct.Struct(f">{size}sI")
        while at < len(packed):
            key, length = head.unpack_from(packed, at)
            at += head.size + length
            rows[key] = packed[at - length : at]
        return rows

    @contextmanager
    def turn(self) -> Iterator[None]:
        self._token = secrets.token_bytes(16)
        while (totals := self._run(_BEGIN, self._token, LEASE_MILLISECONDS)) is None:
            time.sleep(random.uniform(0, _LONGEST_POLL))
        self._totals = totals
        try:
            yield
        finally:
            if self._token:
                with suppress(RedisError):  # The lease runs out by itself.
                    self._run(_RELEASE, self._token)

    def commit(self, changes: Changes) -> bool:
        parts: list[bytes | str | int] = []
        for table, rows in changes.items():
            if rows:
                packed = [key + _LENGTH.pack(len(value)) + value for key, value in rows.items()]
                parts += [table.value, len(next(iter(rows))), b"".join(packed)]
        if written := bool(self._run(_COMMIT, self._token, self._totals, *parts)):
            self._token = b""
        return written

    def disconnect(self) -> None:
        self._redis.connection_pool.disconnect()
