#include "api/concurrent_input_writer.hpp"

#include <fmt/core.h>

#include "api/stream_matching.hpp"
#include "schema/row_copy.hpp"
#include "weir/error.hpp"

namespace weir::detail {
namespace {

/// On destruction, frees what a push has allocated in an arena, unless `keep` was called.
class Rewinder {
 public:
  explicit Rewinder(Arena& arena) : arena_(&arena), point_(arena.rewind_point()) {}
  Rewinder(const Rewinder&) = delete;
  Rewinder& operator=(const Rewinder&) = delete;
  ~Rewinder() {
    if (arena_ != nullptr) arena_->rewind(point_);
  }

  /// Keeps the allocations, and returns their size in bytes.
  std::size_t keep() { return std::exchange(arena_, nullptr)->used() - point_.used; }

 private:
  Arena* arena_;
  Arena::RewindPoint point_;
};

class WorkerInputWriter final : public ConcurrentInputWriter {
 public:
  WorkerInputWriter(std::shared_ptr<Supervisor> supervisor, Worker& worker, const Executor& code,
                    const MatchedInput& input, std::shared_ptr<const StreamUse> use, std::size_t queue_size)
      : supervisor_(std::move(supervisor)),
        use_(std::move(use)),
        worker_(worker),
        ingress_(worker.route_for_pushes(code.shared_plan(), input.port.id)),
        layout_(input.port.layout),
        constraint_check_(input.match.constraint_check()),
        blank_row_(layout_.size()),
        queue_size_(queue_size) {
    input.match.write_blank_row(layout_, blank_row_.data());
  }

  bool push(const RowFiller& filler, WhenFull when_full) override {
    Arena& scratch = lists_of_this_thread();
    const Rewinder lists(scratch);
    Worker* caller = Worker::of_this_thread();
    if (caller == &worker_) {
      ingress_.push(filled_row(filler, scratch), constraint_check_);
      return true;
    }
    if (caller != nullptr && !supervisor_->has(caller)) caller = nullptr;
    PushChannel& channel = channel_for(caller);
    if (channel.is_full()) {
      check_access(caller);
      if (when_full == WhenFull::Refuse) return false;
      if (caller == nullptr) wait_for_room(channel);
    }
    Arena& page = channel.arena();
    Rewinder bytes(page);
    std::byte* row = filled_row(filler, page);
    keep_strings(layout_, row, page);
    const auto turn = worker_.mailbox().take_sequence_number(caller != nullptr);
    if (!turn) refuse();
    channel.send({*turn, row, &ingress_, constraint_check_}, bytes.keep());
    if (caller != nullptr && channel.is_full()) caller->mailbox().end_round();
    return true;
  }

 private:
  std::byte* filled_row(const RowFiller& filler, Arena& arena) const {
    std::byte* row = arena.allocate(blank_row_.size());
    copy_words(row, blank_row_.data(), blank_row_.size());
    filler.write(filler, row);
    return row;
  }

  PushChannel& channel_for(Worker* caller) const {
    if (PushChannel* channel = worker_.mailbox().channel_of_this_thread()) return *channel;
    check_access(caller);
    const std::shared_ptr channel =
        worker_.mailbox().open_channel(queue_size_, caller != nullptr ? caller->waker() : nullptr);
    if (caller != nullptr) caller->project_if_own_thread()->outputs().add_push_channel(channel);
    return *channel;
  }

  static void wait_for_room(PushChannel& channel) {
    EventCount& waker = channel.producer_waker();
    for (auto ticket = waker.ticket(); channel.is_full(); ticket = waker.ticket()) waker.wait_past(ticket);
  }

  void check_access(const Worker* caller) const {
    if (!Mailbox::admits(worker_.mailbox().access(), caller != nullptr)) refuse();
  }

  [[noreturn]] void refuse() const {
    throw Error(fmt::format("project '{}' takes no pushes {}", worker_.name(),
                            !supervisor_->has_started() ? "before start()"
                            : supervisor_->is_live()    ? "any more, as it has stopped or is stopping"
                                                        : "under run(), which only reads the sources"));
  }

  std::shared_ptr<Supervisor> supervisor_;
  /// Keeps the project from being undeployed, and so `worker_` and `ingress_` valid.
  std::shared_ptr<const StreamUse> use_;
  Worker& worker_;
  Ingress& ingress_;
  RowLayout layout_;
  ConstraintCheck constraint_check_;
  std::vector<std::byte> blank_row_;
  std::size_t queue_size_;
};

}  // namespace

std::shared_ptr<ConcurrentInputWriter> make_writer(std::shared_ptr<Supervisor> supervisor,
                                                   HostedProject& project, std::string_view stream,
                                                   MatchTarget target, std::size_t queue_size) {
  const std::shared_ptr code = project.worker().code();
  const Executor& executor = code->executor();
  const MatchedInput input = match_input(*code, stream, target, StructUse::PushFromAnyThread);
  std::shared_ptr use = project.uses().add(StreamUse::of(
      StreamUse::Kind::Input, executor.plan(), executor.plan().inputs[input.port.id].stream, target));
  return std::make_shared<WorkerInputWriter>(std::move(supervisor), project.worker(), executor, input,
                                             std::move(use), queue_size);
}

}  // namespace weir::detail
