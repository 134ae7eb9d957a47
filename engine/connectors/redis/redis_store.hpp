// The store driver that keeps shared tables in Redis.
#pragma once

#include "runtime/config/settings.hpp"
#include "store/store_driver.hpp"

namespace weir::net {

/// Creates the driver of a store in Redis. Throws a diagnostic for a bad setting.
std::shared_ptr<StoreDriver> redis_store(const Settings& settings);

}  // namespace weir::net
