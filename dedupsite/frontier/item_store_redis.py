"""An item store in Redis: a record, a hash of values and a hash of claims."""

from collections.abc import Sequence
from typing import Any, cast

from redis.exceptions import RedisError

from dedupsite.frontier.item_store import Answer, ItemStore, Step
from filters.redis_clients import connect

_OPEN = "redis.call('SETNX', KEYS[1], ARGV[1]) return redis.call('GET', KEYS[1])"

# A claim is its deadline in milliseconds, as eight bytes, and then its token. The steps travel as
# one string, each field after its length, since redis-py is slow with many arguments.
_APPLY = """
local VALUES, CLAIMS = KEYS[2], KEYS[3]
if redis.call('GET', KEYS[1]) ~= ARGV[1] then
  return redis.error_reply('it has been deleted or replaced, or Redis has lost its data')
end
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local deadline = struct.pack('>I8', now + math.ceil(1000 * ARGV[2]))

local function step(action, key, token, value)
  local claim, stored = redis.call('HGET', CLAIMS, key), redis.call('HGET', VALUES, key)
  local holds, doubt = claim and string.sub(claim, 9) == token, false
  local answer = 'done'
  if action == 'claim' then
    doubt = claim and not holds
    if doubt and struct.unpack('>I8', claim) > now then return 'busy' end
    if not claim and stored == value then return 'same' end
    redis.call('HSET', CLAIMS, key, deadline .. token)
    answer = stored and 'changed' or 'new'
  elseif not holds then
    doubt = action == 'remember' and stored ~= value
  elseif action == 'renew' then
    redis.call('HSET', CLAIMS, key, deadline .. token)
  else
    if action == 'remember' then redis.call('HSET', VALUES, key, value) end
    redis.call('HDEL', CLAIMS, key)
    doubt = action == 'doubt'
  end
  if doubt and stored then redis.call('HSET', VALUES, key, '') end
  return answer
end

local answers, at = {}, 1
while at <= #ARGV[3] do
  local action, key, token, value
  action, key, token, value, at = struct.unpack('Bc0Bc0Bc0Bc0', ARGV[3], at)
  answers[#answers + 1] = step(action, key, token, value)
end
return table.concat(answers, ' ')
"""


class RedisItemStore(ItemStore):
    faults = (RedisError, OSError)

    def __init__(self, url: str, name: str) -> None:
        self.where = f"the item store {name!r} in Redis"
        self._keys = [f"{{dedupsite:items:{name}}}{end}" for end in ("", ":values", ":claims")]
        self._redis: Any = connect(url)
        self._script = self._redis.register_script(_APPLY)

    def _open(self, record: str) -> bytes:
        self._record = bytes(self._redis.eval(_OPEN, 1, self._keys[0], record))
        return self._record

    def _apply(self, steps: Sequence[Step], lease_seconds: float) -> list[Answer]:
        fields = (field for step in steps for field in (step.action.encode(), *step[1:]))
        packed = b"".join(b"%c%b" % (len(field), field) for field in fields)
        answers = self._script(self._keys, [self._record, lease_seconds, packed])
        return cast(list[Answer], answers.decode().split())

    def close(self) -> None:
        self._redis.close()
