// Threads for work that is too slow for the network thread.
#pragma once

#include <functional>
#include <vector>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>

#include "runtime/thread.hpp"

namespace weir::server {

/// Asio's own thread_pool never returns from its constructor if one of its threads cannot be started. The
/// destructor waits for all the work.
class ThreadPool {
 public:
  explicit ThreadPool(std::size_t threads) {
    threads_.reserve(threads);
    while (threads_.size() < threads) threads_.push_back(start_thread([this] { work_.run(); }));
  }

  void post(std::function<void()> work) { boost::asio::post(work_, std::move(work)); }

 private:
  boost::asio::io_context work_;
  std::vector<std::jthread> threads_;
  /// Declared last, so that it is destroyed first, and lets the threads end before they are joined.
  boost::asio::executor_work_guard<boost::asio::io_context::executor_type> stays_open_{work_.get_executor()};
};

}  // namespace weir::server
