// The one thread on which all sockets are served by coroutines, so that network code needs no locks.
#pragma once

#include <thread>

#include <boost/asio/executor_work_guard.hpp>

#include "connectors/network/async.hpp"
#include "runtime/thread.hpp"

namespace weir::net {

/// All the thread's tasks must have ended before this is destroyed.
class NetworkThread {
 public:
  NetworkThread() = default;
  NetworkThread(const NetworkThread&) = delete;
  NetworkThread& operator=(const NetworkThread&) = delete;
  ~NetworkThread() { context_.stop(); }

  IoExecutor executor() { return context_.get_executor(); }

 private:
  asio::io_context context_{1};
  asio::executor_work_guard<IoExecutor> work_guard_{executor()};
  std::jthread thread_ = start_thread([this] {
    name_this_thread("network");
    context_.run();
  });
};

}  // namespace weir::net
