"""A Bloom filter in plain Redis strings. Its bits are cut into pieces, each under a key."""

from typing import Any

import numpy as np
from redis import RedisError

from filters.redis_clients import connect
from filters.seen.bloom import kernels
from filters.seen.bloom.base import BloomFilter
from filters.seen.bloom.layout import USUAL, Layout, Stage, bloom_parameters
from filters.seen.errors import FilterError
from filters.seen.parameters import Parameters, agreed, recorded
from filters.seen.redis_set import STILL_THERE, record_key

KIND = "Redis Bloom"
# 32 MB. A string can have 512 MB, but Redis stands still while it makes room for one.
PIECE_BITS = 2**28
_BITS_A_CALL = 100_000

# The client sends the bits for the stages that it knows of. If the count says that the filter has
# other stages by now, the script stops and gives the count, from which the client goes on.
_ADD = """
local packed, adding, least, limit = ARGV[2], ARGV[3] == '1', tonumber(ARGV[4]), tonumber(ARGV[5])
local count, added, answers = tonumber(redis.call('HGET', KEYS[1], 'count') or 0), 0, {}
local hashes, width = {}, 0
for n = 6, #ARGV do hashes[n - 5] = tonumber(ARGV[n]); width = width + hashes[n - 5] end
local function bit(at)
  local piece, offset = struct.unpack('<I4I4', packed, 8 * at + 1)
  return KEYS[piece + 2], offset
end
for item = 0, #packed / 8 - 1, width do
  if count + added < least or count + added >= limit then break end
  local at, seen = item + width, false
  for stage = #hashes, 1, -1 do
    at, seen = at - hashes[stage], true
    for n = at, at + hashes[stage] - 1 do
      if redis.call('GETBIT', bit(n)) == 0 then seen = false; break end
    end
    if seen then break end
  end
  if adding and not seen then
    for n = item + width - hashes[#hashes], item + width - 1 do
      local key, offset = bit(n)
      redis.call('SETBIT', key, offset, '1')
    end
    added = added + 1
  end
  answers[#answers + 1] = seen and '\\1' or '\\0'
end
if added > 0 then redis.call('HINCRBY', KEYS[1], 'count', added) end
return {count + added, table.concat(answers)}
"""
_COUNT = "return tonumber(redis.call('HGET', KEYS[1], 'count') or 0)"
# It refuses if the filter has grown beyond the keys that were sent.
_CLEAR = """
if tonumber(redis.call('HGET', KEYS[1], 'count') or 0) >= tonumber(ARGV[2]) then return 0 end
for n = 2, #KEYS do redis.call('UNLINK', KEYS[n]) end
redis.call('HDEL', KEYS[1], 'count')
return 1
"""


class RedisBloom(BloomFilter):
    _faults = (RedisError,)

    def __init__(self, url: str, name: str, given: Parameters) -> None:
        super().__init__()
        self._where, self._key = f"the Bloom filter {name!r} in Redis", record_key(name)
        self._redis: Any = connect(url)
        self._scripts = {
            s: self._redis.register_script(STILL_THERE + s) for s in (_ADD, _COUNT, _CLEAR)
        }
        self._call(self._open, given)

    def _open(self, given: Parameters) -> None:
        with self._redis.pipeline() as together:
            together.hsetnx(self._key, "parameters", recorded(KIND, bloom_parameters(given)))
            together.hmget(self._key, "parameters", "count").exists(f"{self._key}:0")
            _, (self._record, count), has_bits = together.execute()
        self._layout = Layout(agreed(self._where, self._record, KIND, given, USUAL))
        self._known_count = int(count or 0)
        # With this many items, the first piece has been written to, beyond any doubt.
        if self._known_count >= 100 * len(self._pieces()) and not has_bits:
            raise FilterError(f"{self._where} is damaged: its bits are gone, perhaps evicted")
        if has_bits and not count:
            raise FilterError(f"{self._where} is damaged: it has bits, but its record was lost")

    def _pieces(self) -> list[str]:
        count = -(-8 * self._layout.size(self._known_count) // PIECE_BITS)
        return [f"{self._key}:{number}" for number in range(count)]

    def _run(self, script: str, *arguments: Any) -> Any:
        return self._scripts[script]([self._key, *self._pieces()], [self._record, *arguments])

    def _answers(self, items: list[bytes], adding: bool) -> list[bool]:
        hashes = self._layout.hashes(items)
        answers: list[bool] = []
        while (done := len(answers)) < len(items):
            stages = self._layout.stages(self._known_count)
            counts = [stage.hashes for stage in stages]
            some = hashes[2 * done : 2 * (done + _BITS_A_CALL // sum(counts))]
            bits = kernels.positions(self._layout.table(self._known_count), some)
            packed = np.stack(np.divmod(bits, PIECE_BITS), axis=2).astype("<u4").tobytes()
            limits = [stages[-2].limit if len(stages) > 1 else 0, stages[-1].limit]
            try:
                self._known_count, found = self._run(_ADD, packed, int(adding), *limits, *counts)
            except RedisError as error:
                failure = FilterError(f"{self._where} cannot be used: {error}")
                failure.answers = tuple(answers)
                raise failure from error
            answers += map(bool, found)
        return answers

    def _add(self, items: list[bytes]) -> list[bool]:
        answers = self._answers(items, adding=True)
        self._note_count(self._known_count)
        return answers

    def _has_many(self, items: list[bytes]) -> list[bool]:
        return self._answers(items, adding=False)

    def _count(self) -> int:
        self._known_count = int(self._run(_COUNT))
        return self._known_count

    def _ones(self) -> list[tuple[Stage, int]]:
        stages, size = self._layout.stages(self._count()), PIECE_BITS // 8

        def ones_between(start: int, end: int) -> int:
            return sum(
                self._redis.bitcount(key, max(start - n * size, 0), min(end - n * size, size) - 1)
                for n, key in enumerate(self._pieces())
                if n * size < end and start < (n + 1) * size
            )

        return [(s, ones_between(s.start // 8, (s.start + s.bits) // 8)) for s in stages]

    def _clear(self) -> None:
        while not self._run(_CLEAR, self._layout.stages(self._count())[-1].limit):
            pass

    def _close(self) -> None:
        self._redis.close()
