// The one thread on which the daemon's clients are served by coroutines, so that network code needs no locks.
#pragma once

#include <thread>

#include <boost/asio/executor_work_guard.hpp>

#include "connectors/network/async.hpp"
#include "runtime/thread.hpp"

namespace weir::server {

/// All the thread's tasks must have ended before this is destroyed.
class NetworkThread {
 public:
  NetworkThread() = default;
  NetworkThread(const NetworkThread&) = delete;
  NetworkThread& operator=(const NetworkThread&) = delete;
  ~NetworkThread() { context_.stop(); }

  net::IoExecutor executor() { return context_.get_executor(); }

 private:
  net::asio::io_context context_{1};
  net::asio::executor_work_guard<net::IoExecutor> work_guard_{executor()};
  std::jthread thread_ = start_thread([this] {
    name_this_thread("network");
    context_.run();
  });
};

}  // namespace weir::server
