// Checks that a Redis server's settings cannot lose acknowledged writes.
#pragma once

#include "connectors/redis/redis_connection.hpp"

namespace weir::net {

/// Throws Refused if the server may evict keys, has no append-only file, or does not say. It asks by INFO,
/// since managed servers forbid CONFIG.
void require_durability(RedisConnection& connection);

}  // namespace weir::net
