#include "server/server_context.hpp"

namespace weir::server {
namespace {

[[noreturn]] void refuse_busy_project() {
  throw HttpError(503, "the project has been held up for longer than request_timeout");
}

using Work = std::function<void()>;

// Runs `work` on another thread through `post`, and waits for it. If the work has not begun within `timeout`,
// it is cancelled and an HttpError is thrown.
Task<> run_on_other_thread(net::IoExecutor executor, std::function<void(Work)> post, Work work,
                           std::optional<net::Duration> timeout) {
  struct PendingWork {
    net::Signal done;
    /// Set by whichever comes first: the thread that runs the work, or the timeout that cancels it.
    std::atomic<bool> is_claimed = false;
    bool is_done = false;
    std::exception_ptr failure = {};
  };
  const std::shared_ptr<PendingWork> pending(new PendingWork{net::Signal(executor)});
  post([pending, &work, executor] {
    if (pending->is_claimed.exchange(true)) return;
    try {
      work();
    } catch (...) {
      pending->failure = std::current_exception();
    }
    net::post(executor, [pending] {
      pending->is_done = true;
      pending->done.notify();
    });
  });
  if (timeout) {
    co_await pending->done.wait_for(*timeout);
    if (!pending->is_claimed.exchange(true)) refuse_busy_project();
  }
  while (!pending->is_done) co_await pending->done.wait();
  // The exception is moved out so that this thread frees it: TSan cannot see an exception's reference count.
  if (pending->failure) std::rethrow_exception(std::exchange(pending->failure, nullptr));
}

}  // namespace

Task<> ServerContext::run_in_pool(ThreadPool& threads, Work work) const {
  return run_on_other_thread(
      executor, [&threads](Work step) { threads.post(std::move(step)); }, std::move(work), std::nullopt);
}

Task<> ServerContext::run_in_project(Worker& worker, Worker::Command work) const {
  const auto project = std::make_shared<RunningProject*>();
  const auto post = [&worker, project](const Work& step) {
    worker.post([project, step](RunningProject& own) {
      *project = &own;
      step();
    });
  };
  return run_on_other_thread(
      executor, post, [project, work = std::move(work)] { work(**project); }, settings.request_timeout);
}

Task<> ServerContext::await_start(Outbox& outbox) const {
  if (!outbox.rows_before && !outbox.end_reason) co_await outbox.wakeup.wait_for(settings.request_timeout);
  if (outbox.rows_before) co_return;
  if (!outbox.end_reason) refuse_busy_project();
  throw HttpError(503, outbox.end_reason->empty() ? std::string(kDaemonIsStopping) : *outbox.end_reason);
}

}  // namespace weir::server
