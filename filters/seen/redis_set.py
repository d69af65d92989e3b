"""An exact filter in a Redis set, whose key is the filter's name."""

import re
from typing import Any

from redis import RedisError

from filters.batches import sliced
from filters.redis_clients import connect
from filters.seen.errors import FilterError
from filters.seen.exact import ExactFilter, digest_parameters, with_digest_size
from filters.seen.parameters import Parameters, agreed, recorded

KIND = "Redis set"
_MEMBERS_A_COMMAND = 5000  # Lua unpacks fewer than 8,000 values.

# Every script starts with this. KEYS[1] is the filter's record, and ARGV[1] what it must hold.
STILL_THERE = """
if redis.call('HGET', KEYS[1], 'parameters') ~= ARGV[1] then
  return redis.error_reply('it has been deleted or replaced, or Redis has lost its data')
end
"""
_ADD = """
local packed, size, answers = ARGV[2], tonumber(ARGV[3]), {}
for start = 1, #packed, size * 2000 do
  local members, new = {}, {}
  for at = start, math.min(start + size * 2000 - 1, #packed), size do
    members[#members + 1] = string.sub(packed, at, at + size - 1)
  end
  local found = redis.call('SMISMEMBER', KEYS[2], unpack(members))
  for n = 1, #members do
    if found[n] == 0 then new[#new + 1] = members[n] end
  end
  if #new > 0 then redis.call('SADD', KEYS[2], unpack(new)) end
  answers[#answers + 1] = string.char(unpack(found))
end
return table.concat(answers)
"""
_COMMAND = "return redis.call(ARGV[2], KEYS[2], unpack(ARGV, 3))"


def record_key(name: str) -> str:
    return f"{{{name}}}:dedupsite"


class RedisSetFilter(ExactFilter):
    _faults = (RedisError,)

    def __init__(self, url: str, name: str, given: Parameters) -> None:
        super().__init__()
        self._where = f"the filter {name!r} in Redis"
        self._keys = [record_key(name), name]
        self._redis: Any = connect(url)
        self._scripts = [self._redis.register_script(STILL_THERE + s) for s in (_ADD, _COMMAND)]
        self._call(self._open, with_digest_size(given))

    def _open(self, given: Parameters) -> None:
        usual = digest_parameters(given) | {"encoding": given.get("encoding", "binary")}
        if usual["encoding"] not in ("binary", "hex"):
            raise ValueError(f"encoding must be binary or hex, not {usual['encoding']!r}")
        with self._redis.pipeline() as together:
            together.hget(self._keys[0], "parameters").srandmember(self._keys[1], 20)
            self._record, members = together.execute()
        if self._record is None:
            self._check_members(members, usual, "digest" in given)
            self._redis.hsetnx(self._keys[0], "parameters", recorded(KIND, usual))
            self._record = self._redis.hget(self._keys[0], "parameters")
        parameters = agreed(self._where, self._record, KIND, given, usual)
        self._use_digest(parameters)
        self._hex = parameters["encoding"] == "hex"

    def _check_members(self, members: list[bytes], usual: Parameters, named: bool) -> None:
        """Take over another program's set only if it looks as the caller says it does."""
        size = usual["digest_size"]
        form = b"[0-9a-f]{%d}" % (2 * size) if usual["encoding"] == "hex" else b"(?s).{%d}" % size
        if members and not named:
            raise FilterError(
                f"{self._where} is a set that another program made; say which digest it holds, "
                "as in digest='md5', encoding='hex'"
            )
        for member in members:
            if not re.fullmatch(form, member):
                raise FilterError(
                    f"{self._where} holds {member[:80]!r}, which is not {usual['digest']} of "
                    f"{size} bytes in {usual['encoding'].replace('hex', 'lower-case hex')}"
                )

    def _add(self, items: list[bytes]) -> list[bool]:
        digests = self._digests(items)
        distinct = dict.fromkeys(digests)
        packed = b"".join(distinct)
        arguments = [packed.hex() if self._hex else packed, self._digest_size * (1 + self._hex)]
        found = self._scripts[0](self._keys, [self._record, *arguments])
        if len(distinct) == len(digests):
            return list(map(bool, found))
        first = dict(zip(distinct, found, strict=True))
        return [bool(first.pop(digest, True)) for digest in digests]

    def _command(self, name: str, *items: bytes) -> Any:
        members = [digest.hex() if self._hex else digest for digest in self._digests(items)]
        return self._scripts[1](self._keys, [self._record, name, *members])

    def _has_many(self, items: list[bytes]) -> list[bool]:
        steps = sliced(items, _MEMBERS_A_COMMAND)
        return [bool(found) for some in steps for found in self._command("SMISMEMBER", *some)]

    def _count(self) -> int:
        return int(self._command("SCARD"))

    def _discard(self, item: bytes) -> None:
        self._command("SREM", item)

    def _clear(self) -> None:
        self._command("UNLINK")

    def _close(self) -> None:
        self._redis.close()
