#include "api/shared_subscription.hpp"

#include <thread>

namespace weir::detail {
namespace {

/// The state that a subscription's handle shares with its subscriber. The worker sets `caller` and then reads
/// `has_ended`, and the dropping thread does the reverse. So either the callback is not called, or the
/// dropping thread waits for it.
struct SubscriptionState {
  std::atomic<std::thread::id> caller;
  std::atomic<bool> has_ended = false;
  /// Used only on the worker's thread.
  Subscription attached;
};

class GuardedSubscriber final : public Subscriber {
 public:
  GuardedSubscriber(SubscriptionState& shared, std::shared_ptr<Subscriber> inner)
      : shared_(shared), inner_(std::move(inner)) {}

  MatchTarget target() override { return inner_->target(); }
  void attach_to(ExecutorSession& session, std::size_t stream) override {
    Subscriber::attach_to(session, stream);
    inner_->attach_to(session, stream);
  }

  void receive(const std::byte* row) override {
    if (has_ended()) return;
    shared_.caller = std::this_thread::get_id();
    if (!shared_.has_ended) inner_->receive(row);
    shared_.caller.store({}, std::memory_order_release);
  }

 private:
  SubscriptionState& shared_;
  std::shared_ptr<Subscriber> inner_;
};

class WorkerSubscriptionHandle final : public SubscriptionHandle {
 public:
  WorkerSubscriptionHandle(const std::shared_ptr<Worker>& worker, std::shared_ptr<SubscriptionState> shared)
      : worker_(worker), shared_(std::move(shared)) {}
  WorkerSubscriptionHandle(const WorkerSubscriptionHandle&) = delete;
  WorkerSubscriptionHandle& operator=(const WorkerSubscriptionHandle&) = delete;

  ~WorkerSubscriptionHandle() override {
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
  std::shared_ptr<SubscriptionState> shared_;
};

}  // namespace

Subscription subscribe_from_any_thread(const std::shared_ptr<Worker>& worker, plan::StreamId stream,
                                       std::unique_ptr<Subscriber> subscriber) {
  const auto shared = std::make_shared<SubscriptionState>();
  Subscription subscription(std::make_unique<WorkerSubscriptionHandle>(worker, shared));
  worker->post(
      [&session = *worker->session(), stream, shared, inner = std::shared_ptr(std::move(subscriber))] {
        if (!shared->has_ended)
          shared->attached = session.subscribe(stream, std::make_unique<GuardedSubscriber>(*shared, inner));
      });
  return subscription;
}

}  // namespace weir::detail
