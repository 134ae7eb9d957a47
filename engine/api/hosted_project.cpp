#include "api/hosted_project.hpp"

#include <future>

#include <fmt/core.h>

#include "api/stream_matching.hpp"
#include "runtime/channel/batch_state.hpp"

namespace weir::detail {

class HostedProject::Handle final : public SubscriptionHandle {
 public:
  Handle(const std::shared_ptr<HostedProject>& project, std::shared_ptr<CallGate> gate,
         std::shared_ptr<const StreamUse> use)
      : project_(project), gate_(std::move(gate)), use_(std::move(use)) {}
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;

  ~Handle() override {
    gate_->close();
    if (const auto project = project_.lock())
      project->worker_->post([own = project.get(), gate = gate_](RunningProject& /*project*/) {
        own->callbacks_->remove(*gate);
      });
  }

 private:
  std::weak_ptr<HostedProject> project_;
  std::shared_ptr<CallGate> gate_;
  /// Keeps the project from being undeployed, and so `project_` valid while the runtime lives.
  std::shared_ptr<const StreamUse> use_;
};

HostedProject::HostedProject(std::shared_ptr<Worker> worker, ExecutorSession::ExceptionHandler on_exception)
    : worker_(std::move(worker)),
      on_exception_(std::move(on_exception)),
      uses_(worker_->code()->executor().shared_plan()) {
  worker_->post([this](RunningProject& project) {
    callbacks_ = std::make_shared<Callbacks>(project);
    project.deliver_with([callbacks = callbacks_] { return callbacks->deliver(); });
    follow_new_code(project);
  });
}

Subscription HostedProject::subscribe(const std::shared_ptr<void>& runtime, Listener listener) {
  const std::shared_ptr code = worker_->code();
  const Executor& executor = code->executor();
  const plan::StreamId stream = stream_to_read(executor.plan(), listener.stream);
  MatchTarget target = {};
  if (listener.on_row) {
    target = listener.on_row->target();
    listener.layout = std::make_shared<const RowLayout>(executor.graph().stream(stream).layout());
    listener.plan = executor.shared_plan();
    match_reader(target, *listener.layout, code->layout_of(stream), "the stream " + listener.stream);
  } else {
    listener.layout = code->layout_of(stream);
    listener.batch = BatchState::owning(listener.layout);
  }
  std::shared_ptr use =
      uses_.add(StreamUse::of(StreamUse::Kind::Subscription, executor.plan(), stream, target));
  listener.stream = use->stream;
  Subscription subscription(
      std::make_unique<Handle>(std::shared_ptr<HostedProject>(runtime, this), listener.gate, std::move(use)));
  worker_->post([this, added = std::make_shared<Listener>(std::move(listener))](RunningProject& /*project*/) {
    callbacks_->add(added);
  });
  return subscription;
}

void HostedProject::post(Work work) {
  worker_->post([this, work = std::move(work)](RunningProject& /*project*/) {
    try {
      work(project_);
    } catch (...) {
      on_exception_(std::current_exception());
    }
  });
}

void HostedProject::call(const Work& work) {
  if (Worker::of_this_thread() == worker_.get()) return work(project_);
  // An exception stored in the future could be freed by the worker, which TSan reports as a race.
  std::exception_ptr failure;
  const auto done = std::make_shared<std::promise<void>>();
  const std::future<void> outcome = done->get_future();
  worker_->post([&, done](RunningProject& project) {
    try {
      if (!project.has_ended()) project.flush();
      work(project_);
      if (!project.has_ended()) project.flush();
    } catch (...) {
      failure = std::current_exception();
    }
    done->set_value();
  });
  outcome.wait();
  if (failure) std::rethrow_exception(failure);
}

void HostedProject::prepare_for(std::shared_ptr<const plan::Plan> next, RunningProject& project) {
  if (project_.session_.use_count() > 1 || project.instance().session()->subscriptions() > callbacks_->size())
    throw Error(fmt::format(
        "a Table, an Input or a Subscription that was taken from project '{}' in call or post is alive, and "
        "belongs to the code that runs now\n  hint: destroy it first, and take a new one afterwards",
        worker_->name()));
  uses_.require(std::move(next));
  callbacks_->exclude_this_thread();
}

void HostedProject::follow_new_code(RunningProject& project) {
  const std::shared_ptr<ExecutorSession>& session = project.instance().session();
  session->join_runtime(on_exception_);
  if (InputJournal* const journal = project.instance().journal())
    session->join_journal([journal](Nanos time) {
      journal->writer().events().add(journal::ClockEvent{journal::ClockEvent::Kind::Advance, time});
    });
  callbacks_->reattach();
  project_.session_ = {std::make_shared<std::shared_ptr<ExecutorSession>>(session), session.get()};
}

}  // namespace weir::detail
