// Adapts a host program's LogCallback to the engine's Log.
#pragma once

#include "base/log.hpp"
#include "weir/options.hpp"

namespace weir::detail {

/// If `callback` is empty, the log writes to standard error. It leaves out debug messages.
std::unique_ptr<Log> log_for(LogCallback callback);

}  // namespace weir::detail
