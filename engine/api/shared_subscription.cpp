#include "api/shared_subscription.hpp"

#include <thread>

namespace weir::detail {
namespace {

/// The state that a subscription's handle shares with its subscriber. The worker sets `caller` and then reads
/// `has_ended`, and the dropping thread does the reverse. So either the callback is not called, or the
/// dropping thread waits for it.
struct Shared {
  std::atomic<std::thread::id> caller;
  std::atomic<bool> has_ended = false;
  /// Used only on the worker's thread.
  Subscription attached;
};

class GuardedSubscriber final : public Subscriber {
 public:
  GuardedSubscriber(Shared& shared, std::shared_ptr<Subscriber> inner)
      : shared_(shared), inner_(std::move(inner)) {}

  Target target() override { return inner_->target(); }
  void join(ExecutorSession& session, std::size_t stream) override {
    Subscriber::join(session, stream);
    inner_->join(session, stream);
  }

  void receive(const std::byte* row) override {
    if (has_ended()) return;
    shared_.caller = std::this_thread::get_id();
    if (!shared_.has_ended) inner_->receive(row);
    shared_.caller.store({}, std::memory_order_release);
  }

 private:
  Shared& shared_;
  std::shared_ptr<Subscriber> inner_;
};

class WorkerTie final : public Tie {
 public:
  WorkerTie(const std::shared_ptr<Worker>& worker, std::shared_ptr<Shared> shared)
      : worker_(worker), shared_(std::move(shared)) {}
  WorkerTie(const WorkerTie&) = delete;
  WorkerTie& operator=(const WorkerTie&) = delete;

  ~WorkerTie() override {
    shared_->has_ended = true;
    while (is_called_by_another_thread()) std::this_thread::sleep_for(std::chrono::microseconds(50));
    if (const auto worker = worker_.lock()) worker->post([shared = shared_] { shared->attached = {}; });
  }

 private:
  bool is_called_by_another_thread() const {
    const std::thread::id caller = shared_->caller;
    return caller != std::thread::id() && caller != std::this_thread::get_id();
  }

  std::weak_ptr<Worker> worker_;
  std::shared_ptr<Shared> shared_;
};

}  // namespace

Subscription subscribe_from_any_thread(const std::shared_ptr<Worker>& worker, plan::StreamId stream,
                                       std::unique_ptr<Subscriber> subscriber) {
  const auto shared = std::make_shared<Shared>();
  Subscription subscription(std::make_unique<WorkerTie>(worker, shared));
  worker->post([&session = *worker->host(), stream, shared, inner = std::shared_ptr(std::move(subscriber))] {
    if (!shared->has_ended)
      shared->attached = session.subscribe(stream, std::make_unique<GuardedSubscriber>(*shared, inner));
  });
  return subscription;
}

}  // namespace weir::detail
