// What the coroutines of the network share. They all run on one thread, so only bells need to be atomic.
#pragma once

#include <chrono>
#include <functional>
#include <utility>

#include <boost/asio/awaitable.hpp>
#include <boost/asio/io_context.hpp>

#include "runtime/channel/waker.hpp"

namespace weir::net {

namespace asio = boost::asio;
using Executor = asio::io_context::executor_type;
using Duration = std::chrono::nanoseconds;

template <class Result = void>
using Task = asio::awaitable<Result>;

/// Runs the task by itself. What it throws is dropped, so it reports its own failures.
void spawn(const Executor& executor, Task<> task);
void post(const Executor& executor, std::function<void()> work);
/// Lets the other tasks have a turn.
Task<> yield();

/// A handler of Asio's, whatever its type.
template <class... Arguments>
class Completion {
 public:
  Completion() = default;
  template <class Handler>
  explicit Completion(Handler handler) : held_(std::make_unique<Holder<Handler>>(std::move(handler))) {}

  explicit operator bool() const { return held_ != nullptr; }
  void operator()(Arguments... arguments) { std::exchange(held_, nullptr)->call(arguments...); }

 private:
  struct Held {
    virtual ~Held() = default;
    virtual void call(Arguments... arguments) = 0;
  };
  template <class Handler>
  struct Holder final : Held {
    explicit Holder(Handler given) : handler(std::move(given)) {}
    void call(Arguments... arguments) override { std::move(handler)(arguments...); }
    Handler handler;
  };

  std::unique_ptr<Held> held_;
};

/// Wakes the one task that waits for it, which then looks at whatever may have changed.
class Signal {
 public:
  explicit Signal(Executor executor) : executor_(std::move(executor)) {}

  void notify();
  Task<> wait();
  /// Also ends after that long.
  Task<> wait_for(Duration timeout);

 private:
  Executor executor_;
  std::shared_ptr<Completion<>> waiting_;
};

/// A bell that other threads ring. After each `arm`, the next ring calls its owner on the network's thread.
class AsioWaker final : public Waker, public std::enable_shared_from_this<AsioWaker> {
 public:
  explicit AsioWaker(Executor executor) : executor_(std::move(executor)) {}

  void ring() override;

  /// The owner clears it before it is gone.
  std::function<void()> on_ring;
  /// Before the owner looks for work.
  void arm() { is_armed_ = true; }

 private:
  Executor executor_;
  std::atomic<bool> is_armed_ = false;
};

}  // namespace weir::net
