// Helpers for the network's coroutines. These all run on one thread, so only AsioWaker needs an atomic.
#pragma once

#include <chrono>
#include <functional>
#include <utility>

#include <boost/asio/awaitable.hpp>
#include <boost/asio/io_context.hpp>

#include "runtime/channel/waker.hpp"

namespace weir::net {

namespace asio = boost::asio;
using IoExecutor = asio::io_context::executor_type;
using Duration = std::chrono::nanoseconds;

template <class Result = void>
using Task = asio::awaitable<Result>;

/// Runs the task detached. Its exceptions are discarded, so it must report its own failures.
void spawn(const IoExecutor& executor, Task<> task);
void post(const IoExecutor& executor, std::function<void()> work);
/// Lets the other tasks have a turn.
Task<> yield();

/// A type-erased, move-only Asio completion handler, which can be called once.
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

/// Wakes the one task that waits for it, which must then check what has changed. A notification is lost if no
/// task is waiting.
class Signal {
 public:
  explicit Signal(IoExecutor executor) : executor_(std::move(executor)) {}

  void notify();
  Task<> wait();
  /// Like `wait`, but also returns after `timeout`.
  Task<> wait_for(Duration timeout);

 private:
  IoExecutor executor_;
  std::shared_ptr<Completion<>> waiting_;
};

/// Lets any thread wake code on the network thread. After each `arm`, the next `wake` has `on_wake` called
/// there.
class AsioWaker final : public Waker, public std::enable_shared_from_this<AsioWaker> {
 public:
  explicit AsioWaker(IoExecutor executor) : executor_(std::move(executor)) {}

  void wake() override;

  /// An object that this callback refers to must clear the callback before it is destroyed.
  std::function<void()> on_wake;
  /// Call this before looking for work, so that no wake-up is missed.
  void arm() { is_armed_ = true; }

 private:
  IoExecutor executor_;
  std::atomic<bool> is_armed_ = false;
};

}  // namespace weir::net
