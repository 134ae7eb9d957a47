// Lets a connector with a thread of its own make a blocking call out of a coroutine.
#pragma once

#include <exception>

#include "connectors/network/async.hpp"

namespace weir::net {

/// Runs the context on this thread until the task has ended. Returns the task's exception, or null.
std::exception_ptr run_to_end(asio::io_context& context, Task<> task);

}  // namespace weir::net
