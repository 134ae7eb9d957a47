#pragma once

#include "base/log.hpp"
#include "weir/options.hpp"

namespace weir::detail {

/// With no callback, it writes to standard error.
std::unique_ptr<Log> log_for(LogCallback callback);

}  // namespace weir::detail
