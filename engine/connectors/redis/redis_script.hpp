// The Lua script by which shared tables are read and written atomically in Redis.
// docs/connecting/shared-tables.md describes what it stores.
#pragma once

#include <string_view>

namespace weir::net {

// Lua's numbers are doubles, which are exact for counts but would be printed rounded, hence `digits`. A
// script is not undone if it fails, so each key is read before any is written, and the write that may be
// refused comes first.
constexpr std::string_view kRedisScript = R"lua(
local head, rows, feed, writer = KEYS[1], KEYS[2], KEYS[3], KEYS[4]
local format, schema, seen, seen_stamp, feed_length = ARGV[1], ARGV[2], ARGV[3], ARGV[4], ARGV[5]
local id, number, key, expected, row, removes = ARGV[6], ARGV[7], ARGV[8], ARGV[9], ARGV[10], ARGV[11]
local function digits(n) return string.format('%.0f', n) end

local stored = redis.call('HMGET', head, 'format', 'schema', 'commits', 'stamp')
if not stored[1] then
  redis.call('DEL', rows, feed)
  redis.call('HSET', head, 'format', format, 'schema', schema, 'commits', '0', 'stamp', '')
  stored = {format, schema, '0', ''}
end
if stored[1] ~= format then return {'format', stored[1]} end
if stored[2] ~= schema then return {'schema', stored[2]} end
local commits, stamp = stored[3], stored[4]

local function changes() return redis.call('XRANGE', feed, digits(seen + 1), '+', 'COUNT', 1000) end
local news = seen ~= '' and changes() or {}
local follows = seen ~= '' and (news[1] and news[1][2][2] or stamp) == seen_stamp and (news[1] or commits == seen)
local outcome = number and tonumber(redis.call('GET', writer) or 0) >= tonumber(number) and 'applied' or 'none'
if not follows then return {'rows', outcome, commits, stamp, redis.call('HGETALL', rows)} end

if number and outcome == 'none' then
  local old = redis.call('HGET', rows, key)
  if (old and string.match(old, '^%d+') or '0') == expected then
    local own = id .. ':' .. number
    commits = digits(commits + 1)
    redis.call('XADD', feed, 'MAXLEN', feed_length, commits .. '-0', 'after', stamp, 'stamp', own, 'removes', removes, 'row', row)
    if removes == '1' then redis.call('HDEL', rows, key) else redis.call('HSET', rows, key, commits .. ' ' .. row) end
    redis.call('HSET', head, 'commits', commits, 'stamp', own)
    redis.call('SET', writer, number, 'EX', 604800)
    redis.call('PUBLISH', feed, id)
    if #news < 1000 then news[#news + 1] = {commits, {'after', stamp, 'stamp', own, 'removes', removes, 'row', row}} end
    outcome = 'applied'
  end
end
return {'changes', outcome, commits, stamp, news}
)lua";

}  // namespace weir::net
