// The Lua script by which shared tables are read and written atomically in Redis.
// docs/connecting/shared-tables.md describes what it stores, and redis_table.hpp its operations.
#pragma once

#include <string_view>

namespace weir::net {

// Lua's numbers are doubles, which are exact for counts but would be printed rounded, hence `digits`. A
// script is not undone if it fails, so the write that may be refused comes first. A full Redis refuses a
// script's write only if the script has not yet written, and never refuses a deletion.
constexpr std::string_view kRedisScript = R"lua(
local head, rows, feed, writer = unpack(KEYS)
local format, schema, operation, seen, seen_stamp, seen_epoch = unpack(ARGV, 1, 6)
local page = 1000
local function digits(n) return string.format('%.0f', n) end
local function microseconds() local time = redis.call('TIME') return time[1] * 1e6 + time[2] end

local stored = redis.call('HMGET', head, 'format', 'schema', 'commits', 'stamp', 'epoch', 'size', 'sized_at')
if stored[1] and stored[1] ~= format then return {'format', stored[1]} end
if stored[1] and stored[2] ~= schema then return {'schema', stored[2]} end
local commits, stamp, epoch = stored[3] or '0', stored[4] or '', stored[5] or '0'
local size, found_loss, applied = redis.call('HLEN', rows), 0, 0

local function reply(kind, changes, scan)
  return {kind, commits, stamp, epoch, found_loss, applied, changes or {}, scan or {}}
end
local function save_head()
  redis.call('HSET', head, 'format', format, 'schema', schema, 'commits', commits, 'stamp', stamp,
    'epoch', epoch, 'size', size, 'sized_at', commits)
end
-- Makes every replica load the table again. The clock gives a number above that of any forgotten commit.
local function break_feed()
  redis.call('UNLINK', feed)
  commits = digits(math.max(commits + 1, microseconds()))
  stamp = 'gap:' .. commits
  save_head()
end
local function declare_loss()
  epoch, found_loss = digits(microseconds()), 1
  break_feed()
end

if not stored[1] then
  epoch = digits(microseconds())
  if redis.call('EXISTS', rows, feed) > 0 then declare_loss() else save_head() end
elseif stored[7] == commits then
  if tonumber(stored[6]) ~= size then declare_loss() end
else
  -- The last writer did not record the size, so only its own row is known to belong there.
  local last = size == 0 and redis.call('XREVRANGE', feed, '+', '-', 'COUNT', 1)[1]
  if last and last[2][6] == '0' then declare_loss() else redis.pcall('HSET', head, 'size', size, 'sized_at', commits) end
end

if operation == 'head' then return reply('follows') end
if operation == 'restore' then
  local before = size
  for i = 7, #ARGV, 2 do
    if redis.call('HEXISTS', rows, ARGV[i]) == 0 then size = size + redis.call('HSET', rows, ARGV[i], ARGV[i + 1]) end
  end
  if size > before then break_feed() end
  return reply('follows')
end

if operation == 'write' and tonumber(redis.call('GET', writer) or 0) >= tonumber(ARGV[8]) then applied = 1 end
local changes = {}
if seen ~= '' then
  local next_id = digits(seen + 1) .. '-0'
  changes = redis.call('XRANGE', feed, next_id, '+', 'COUNT', page)
  local first = changes[1]
  if (first and first[2][2] or stamp) ~= seen_stamp or not (first or commits == seen) then
    if seen_epoch ~= epoch then return reply('lost') end
    local has_gone_back = tonumber(commits) <= tonumber(seen) or (first and first[1] == next_id)
    if has_gone_back then declare_loss() end
    return reply(found_loss == 1 and 'lost' or 'gap')
  end
elseif operation ~= 'scan' then
  return reply('gap')
end
if operation == 'scan' then return reply('follows', changes, redis.call('HSCAN', rows, ARGV[7], 'COUNT', page)) end
if operation == 'read' or applied == 1 then return reply('follows', changes) end

local id, number, key, expected, row, removes, feed_length = unpack(ARGV, 7, 13)
local old = redis.call('HGET', rows, key)
if (old and string.match(old, '^%d+') or '0') ~= expected then
  if changes[1] then return reply('follows', changes) end
  -- No commit explains the conflict, so the rows have been changed behind the feed's back.
  declare_loss()
  return reply('lost')
end

local own, version = id .. ':' .. number, digits(commits + 1)
local fields = {'after', stamp, 'stamp', own, 'removes', removes, 'row', row}
local added = redis.pcall('XADD', feed, 'MAXLEN', feed_length, version .. '-0', unpack(fields))
local is_refused = type(added) == 'table'
if is_refused and not (removes == '1' and string.find(added.err, 'OOM ', 1, true)) then return added end
if removes == '1' then
  size = size - redis.call('HDEL', rows, key)
else
  size = size + redis.call('HSET', rows, key, version .. ' ' .. row)
end
if is_refused then
  -- A removal from a full Redis shortens the feed, or its entry would take the memory that it has freed.
  local length = math.min(feed_length, math.max(redis.call('XLEN', feed) - 1, page))
  redis.call('XADD', feed, 'MAXLEN', digits(length), version .. '-0', unpack(fields))
end
commits, stamp, applied = version, own, 1
redis.call('HSET', head, 'commits', commits, 'stamp', stamp, 'size', size, 'sized_at', commits)
redis.call('SET', writer, number, 'EX', 604800)
-- Replicas of Weir 0.3 wait for this message. A user with no channels would fill the ACL log by trying.
if select(2, pcall(redis.acl_check_cmd, 'PUBLISH', feed, id)) then redis.pcall('PUBLISH', feed, id) end
if #changes < page then changes[#changes + 1] = {version, fields} end
return reply('follows', changes)
)lua";

}  // namespace weir::net
