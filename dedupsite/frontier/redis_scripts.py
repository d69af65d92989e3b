"""The Lua of a Redis queue. This is format 1.

The hash `{dedupsite:queue:NAME}` has the format, order and limits. Other keys add to its name:
- `:waiting`, a sorted set of entries: place (8 bytes), priority (8), failed tries (4), all
  big-endian, and the payload, which is `j` and JSON, or `b` and bytes;
- `:leases` and `:held`, each lease's deadline and entry;
- `:dead`, a list of the reason's length (4 bytes), the reason and the entry;
- `:seen`, a set of the keys' BLAKE2b-128 digests;
- `:items` and `:room`, the signals that waiting clients block on.

Only the record's key is passed, which keeps a call short. The others share its hash tag, and so
its node in a cluster. Batches travel as one string, since redis-py is slow with many arguments.
"""

from dedupsite.frontier.store import RAN_OUT

OPEN = """
if redis.call('EXISTS', KEYS[1]) == 0 then redis.call('HSET', KEYS[1], unpack(ARGV)) end
return redis.call('HGET', KEYS[1], 'record') or ''
"""

# ARGV[1] is the record that the client opened.
_START = """
local Q = KEYS[1]
local WAITING, LEASES, HELD, DEAD = Q .. ':waiting', Q .. ':leases', Q .. ':held', Q .. ':dead'
local state = redis.call('HMGET', Q, 'record', 'maxsize', 'lease_seconds', 'max_tries', 'paused')
if state[1] ~= ARGV[1] then
  return redis.error_reply('it has been deleted or replaced, or Redis has lost its data')
end
local maxsize, paused = tonumber(state[2]), state[5] == '1'
local by_priority = string.find(ARGV[1], '"priority"', 1, true)

local function bulk(command, key, values)
  for at = 1, #values, 2000 do
    redis.call(command, key, unpack(values, at, math.min(at + 1999, #values)))
  end
end
local function signal(need)
  if need == 'items' or maxsize > 0 then redis.call('ZADD', Q .. ':' .. need, '0', 'go') end
end
local function score(entry)
  if not by_priority then return '0' end
  return string.format('%d', 0 - struct.unpack('>i8', entry, 9))
end
local function now()
  local time = redis.call('TIME')
  return time[1] * 1000 + math.floor(time[2] / 1000)
end
local function deadline(seconds)
  return string.format('%d', now() + math.ceil(1000 * (tonumber(seconds) or state[3])))
end
local function bury(entry, reason)
  redis.call('RPUSH', DEAD, struct.pack('>I4', #reason) .. reason .. entry)
end
"""

_APPEND = """
local function room()
  if maxsize == 0 then return math.huge end
  return maxsize - redis.call('ZCARD', WAITING) - redis.call('ZCARD', LEASES)
end
local lifo = string.find(ARGV[1], '"lifo"', 1, true)
-- A tail is an entry that lacks only its place.
local function placed(arrival, tail)
  return struct.pack('>I8', lifo and 2 ^ 53 - arrival or arrival) .. tail
end
local function append(tails)
  if #tails == 0 then return end
  local last = redis.call('HINCRBY', Q, 'arrivals', #tails) - #tails
  local values = {}
  for n = 1, #tails do
    local entry = placed(last + n, tails[n])
    values[2 * n - 1], values[2 * n] = score(entry), entry
  end
  bulk('ZADD', WAITING, values)
  signal('items')
end
"""

_BRING_BACK = f"""
for _, token in ipairs(redis.call('ZRANGEBYSCORE', LEASES, '-inf', now())) do
  local entry = redis.call('HGET', HELD, token)
  -- A Redis that is out of memory lets a script go on only if its first write frees some.
  redis.call('ZREM', LEASES, token)
  if entry then
    local tries = struct.unpack('>I4', entry, 17) + 1
    if tries < tonumber(state[4]) then
      entry = string.sub(entry, 1, 16) .. struct.pack('>I4', tries) .. string.sub(entry, 21)
      redis.call('ZADD', WAITING, score(entry), entry)
      signal('items')
    else
      bury(entry, string.format('{RAN_OUT}', tries))
      signal('room')
    end
    redis.call('HDEL', HELD, token)
  end
end
"""

_PUT = """
local SEEN, only_unseen, packed = Q .. ':seen', ARGV[2] == '1', ARGV[3]
local free, at, answers, tails, digests, marked = room(), 1, {}, {}, {}, {}
while at <= #packed do
  local digest, tail
  digest, tail, at = struct.unpack('>Bc0I4c0', packed, at)
  if only_unseen and (marked[digest] or redis.call('SISMEMBER', SEEN, digest) == 1) then
    answers[#answers + 1] = '0'
  elseif #tails >= free then
    break
  else
    answers[#answers + 1], tails[#tails + 1] = '1', tail
    if digest ~= '' then digests[#digests + 1], marked[digest] = digest, true end
  end
end
append(tails)
bulk('SADD', SEEN, digests)
if #tails > 0 and #tails < free then signal('room') end
return table.concat(answers)
"""

_HOLD = """
if room() < 1 then return 0 end
redis.call('HSET', HELD, ARGV[2], placed(redis.call('HINCRBY', Q, 'arrivals', 1), ARGV[4]))
redis.call('ZADD', LEASES, deadline(ARGV[3]), ARGV[2])
return 1
"""

_TAKE = """
if paused then return '' end
local popped, token = redis.call('ZPOPMIN', WAITING, ARGV[2]), ARGV[3]
if #popped == 0 then return '' end
local ends, reply, leases, held = token ~= '' and deadline(ARGV[4]), {}, {}, {}
for n = 1, #popped / 2 do
  local entry = popped[2 * n - 1]
  -- Another program's member gets a header, so that it can go to the dead letters.
  if #entry < 20 then entry = string.rep('\\0', 20) .. entry end
  reply[2 * n - 1], reply[2 * n] = struct.pack('>I4', #entry), entry
  if ends then
    local name = token .. struct.pack('>I4', n)
    leases[2 * n - 1], leases[2 * n], held[2 * n - 1], held[2 * n] = ends, name, name, entry
  end
end
bulk('HSET', HELD, held)
bulk('ZADD', LEASES, leases)
if not ends then signal('room') end
-- A signal wakes one waiter, who passes it on.
if redis.call('EXISTS', WAITING) == 1 then signal('items') end
return table.concat(reply)
"""

_SETTLE = """
local action, tokens, answers = ARGV[2], ARGV[3], {}
local ends = action == 'extend' and deadline(ARGV[4])
for at = 1, #tokens, 12 do
  local token, held = string.sub(tokens, at, at + 11)
  if ends then
    held = redis.call('HEXISTS', HELD, token) == 1
    if held then redis.call('ZADD', LEASES, ends, token) end
  else
    held = redis.call('ZREM', LEASES, token) == 1
    local entry = held and action ~= 'ack' and redis.call('HGET', HELD, token)
    if entry and action == 'bury' then bury(entry, ARGV[4]) end
    if entry and action == 'give_back' then redis.call('ZADD', WAITING, score(entry), entry) end
    redis.call('HDEL', HELD, token)
  end
  answers[#answers + 1] = held and '1' or '0'
end
if not ends then signal(action == 'give_back' and 'items' or 'room') end
return table.concat(answers)
"""

_RETRY_DEAD = """
local count, tails = math.min(room(), redis.call('LLEN', DEAD), tonumber(ARGV[2])), {}
if count <= 0 then return 0 end
for n, letter in ipairs(redis.call('LRANGE', DEAD, 0, count - 1)) do
  local _, at = struct.unpack('>I4c0', letter)
  tails[n] = string.sub(letter, at + 8, at + 15) .. '\\0\\0\\0\\0' .. string.sub(letter, at + 20)
end
append(tails)
redis.call('LTRIM', DEAD, count, -1)
return count
"""

_COUNTS = """
local waiting, leased = redis.call('ZCARD', WAITING), redis.call('ZCARD', LEASES)
return {waiting, leased, redis.call('LLEN', DEAD), paused and 1 or 0, maxsize}
"""

_SET = """
if #ARGV > 1 then
  redis.call('HSET', Q, unpack(ARGV, 2))
  signal('items')
  signal('room')
end
return redis.call('HGET', Q, 'maxsize')
"""

_PURGE = """
redis.call('UNLINK', Q .. ':items', WAITING, LEASES, HELD, DEAD)
if ARGV[2] == '1' then redis.call('UNLINK', Q .. ':seen') end
signal('room')
"""

PUT = _START + _APPEND + _PUT
HOLD = _START + _APPEND + _HOLD
TAKE = _START + _BRING_BACK + _TAKE
SETTLE = _START + _SETTLE
ADD_DEAD = _START + "bury(ARGV[2], ARGV[3])"
COUNTS = _START + _BRING_BACK + _COUNTS
PEEK = _START + _BRING_BACK + "return redis.call('ZRANGE', WAITING, 0, ARGV[2])"
DEAD_LETTERS = _START + _BRING_BACK + "return redis.call('LRANGE', DEAD, 0, ARGV[2])"
RETRY_DEAD = _START + _APPEND + _BRING_BACK + _RETRY_DEAD
SET = _START + _SET
PURGE = _START + _PURGE
