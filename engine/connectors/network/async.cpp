#include "connectors/network/async.hpp"

#include <algorithm>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>

namespace weir::net {
namespace {

using Token = const asio::use_awaitable_t<>;

/// Suspends the task, and passes `keep` the completion that resumes it.
template <class Keep>
Task<> suspend(const Keep& keep) {
  return asio::async_initiate<Token, void()>(
      [&keep](auto handler) { keep(std::make_shared<Completion<>>(std::move(handler))); },
      asio::use_awaitable);
}

}  // namespace

void spawn(const IoExecutor& executor, Task<> task) {
  asio::co_spawn(executor, std::move(task), asio::detached);
}

void post(const IoExecutor& executor, std::function<void()> work) { asio::post(executor, std::move(work)); }

Task<> yield() {
  const auto executor = co_await asio::this_coro::executor;
  co_await asio::post(executor, asio::use_awaitable);
}

void Signal::notify() {
  if (!waiting_) return;
  asio::post(executor_, [resume = std::exchange(waiting_, nullptr)] {
    if (*resume) (*resume)();
  });
}

Task<> Signal::wait() {
  const auto keep = [this](std::shared_ptr<Completion<>> resume) { waiting_ = std::move(resume); };
  co_await suspend(keep);
}

Task<> Signal::wait_for(Duration timeout) {
  asio::steady_timer timer(executor_, std::min<Duration>(timeout, std::chrono::years(100)));
  const auto keep = [&](const std::shared_ptr<Completion<>>& resume) {
    waiting_ = resume;
    timer.async_wait([resume](boost::system::error_code) {
      if (*resume) (*resume)();
    });
  };
  co_await suspend(keep);
  waiting_ = nullptr;
}

void AsioWaker::wake() {
  if (!is_armed_ || !is_armed_.exchange(false)) return;
  asio::post(executor_, [waker = shared_from_this()] {
    if (const auto call = waker->on_wake) call();
  });
}

}  // namespace weir::net
