#pragma once

#include <thread>

#include <boost/asio/executor_work_guard.hpp>

#include "connectors/network/async.hpp"
#include "runtime/thread.hpp"

namespace weir::net {

/// The one thread on which sockets are read and written. All its tasks must have ended before it does.
class NetworkThread {
 public:
  NetworkThread() = default;
  NetworkThread(const NetworkThread&) = delete;
  NetworkThread& operator=(const NetworkThread&) = delete;
  ~NetworkThread() { context_.stop(); }

  Executor executor() { return context_.get_executor(); }

 private:
  asio::io_context context_{1};
  asio::executor_work_guard<Executor> stays_open_{executor()};
  std::jthread thread_ = start_thread([this] {
    name_this_thread("network");
    context_.run();
  });
};

}  // namespace weir::net
