// Runs one piece of work at a time on a thread of its own, for an owner that must not wait for it.
#pragma once

#include <future>

#include "runtime/channel/waker.hpp"
#include "runtime/thread.hpp"

namespace weir {

/// It belongs to its owner's thread, and its destructor waits for the work.
template <class Result>
class BackgroundJob {
 public:
  /// `owner` is woken when the work is done. Throws an Error if no thread can be started.
  template <class Work>
  void start(Work work, std::shared_ptr<Waker> owner) {
    std::packaged_task<Result()> task(std::move(work));
    std::future<Result> result = task.get_future();
    thread_ = start_thread([task = std::move(task), owner = std::move(owner)]() mutable {
      task();
      owner->wake();
    });
    result_ = std::move(result);
  }

  /// Whether there is work whose result has not been taken.
  bool is_started() const { return result_.valid(); }
  bool is_running() const {
    return is_started() && result_.wait_for(std::chrono::seconds(0)) != std::future_status::ready;
  }
  /// Returns `is_started`, once the work is done.
  bool wait() const {
    if (is_started()) result_.wait();
    return is_started();
  }
  /// Waits for the work, and returns or throws what it did.
  Result take_result() {
    thread_.join();
    return result_.get();
  }

 private:
  std::future<Result> result_;
  std::jthread thread_;
};

}  // namespace weir
