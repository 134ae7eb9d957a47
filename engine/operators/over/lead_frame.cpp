// The frame of lead, in which a row waits for a later row of its partition.

#include "operators/keyed/idle_keys.hpp"
#include "operators/keyed/keyed_state.hpp"
#include "operators/over/held_rows.hpp"

namespace weir {
namespace {

// Its aggregates are the count of the frame's rows, and values of its last row. A row whose successor never
// comes keeps the results of an empty frame.
class LeadFrame final : public WaitingFrame {
 public:
  explicit LeadFrame(const WaitingFrameSetup& setup)
      : context_(setup.owner.execution_context().context),
        frame_(setup.frame),
        index_(setup.index),
        rows_(setup.rows),
        queues_(setup.table, frame_.keys, std::vector<std::byte>(sizeof(Queue)), context_, {}),
        key_(queues_.key_layout().words()) {
    const ExecutionContext& execution = setup.owner.execution_context();
    if (const std::optional<Nanos> expiry = setup.owner.node().expiry)
      idle_.emplace(*expiry, queues_.table(), queues_.key_layout(), context_,
                    LazyTimer(execution.scheduler, setup.owner.rank()));
    compile_kernels(execution.backend);
  }

  void add(std::byte* row) override {
    std::byte* const state = enqueue(row);
    if (idle_) idle_->touch(queues_.slot_of(state));
  }

  void on_timer(bool is_last_turn) override {
    std::vector<Slot> ended = idle_ ? idle_->take_due() : std::vector<Slot>();
    for (const Slot slot : ended) give_up(slot);
    ended.clear();
    if (is_last_turn)
      queues_.for_each([&](const std::byte* state) { ended.push_back(queues_.slot_of(state)); });
    for (const Slot slot : ended) give_up(slot);
    queues_.collect();
  }

  void save(const StateWriter& state, const std::string& role) const override {
    if (idle_) idle_->save(state, role + ":idle");
  }

  // The rows after one that waits are waiting too, so adding them again restores the counts.
  void restore(const StateReader& state, const std::string& role,
               const std::vector<std::byte*>& rows) override {
    for (std::byte* const row : rows) enqueue(row);
    if (idle_) idle_->restore(state, role + ":idle");
  }

 private:
  /// The waiting rows of one key. The Link of each has the value of `counted` at its arrival.
  struct Queue {
    std::byte* oldest;
    std::byte* newest;
    /// How many of the key's rows have counted.
    std::int64_t counted;
  };

  static Queue& queue_in(std::byte* state) { return *reinterpret_cast<Queue*>(state); }

  void compile_kernels(ir::Backend& backend) {
    const ir::Address row{ir::Program::kFirst};
    lower::Emitter encoding;
    std::vector<lower::Scalar> key;
    for (const plan::Expr& column : frame_.keys) key.push_back(rows_.emit_value(encoding, row, column));
    lower::KeyLayout::emit_store(encoding, queues_.key_layout().emit_encoding(encoding, key),
                                 encoding.fixed(key_.data()));
    if (frame_.counted)
      encoding.branch_unless(rows_.emit_value(encoding, row, frame_.counted).word, encoding.skip());
    encode_key_ = encoding.finish(backend);

    lower::Emitter filling;
    lower::RowWriter results(filling, rows_.results(index_), {ir::Program::kSecond});
    results.write({Type::Long, filling.constant(0)});
    for (const plan::Aggregate& aggregate : frame_.aggregates)
      results.write(aggregate.argument
                        ? rows_.emit_value(filling, row, aggregate.argument)
                        : lower::Scalar{Type::Long, filling.constant(shifted(frame_.following, 1))});
    fill_ = filling.finish(backend);
  }

  std::byte* enqueue(std::byte* row) {
    const bool counts = encode_key_.run_on(context_, row, nullptr) == lower::Status::Done;
    std::byte* const state = queues_.start(key_.data());
    Queue& queue = queue_in(state);
    queue.counted += counts ? 1 : 0;
    rows_.link(index_, row) = {nullptr, queue.counted};
    (queue.oldest == nullptr ? queue.oldest : rows_.link(index_, queue.newest).next) = row;
    queue.newest = row;
    while (queue.counted - rows_.link(index_, queue.oldest).number == frame_.following) {
      fill_.run_on(context_, row, queue.oldest);
      settle_oldest(queue);
    }
    return state;
  }

  void settle_oldest(Queue& queue) {
    rows_.settle(index_, std::exchange(queue.oldest, rows_.link(index_, queue.oldest).next));
  }

  void give_up(Slot slot) {
    for (Queue& queue = queue_in(queues_.at(slot)); queue.oldest != nullptr;) settle_oldest(queue);
    if (idle_) idle_->forget(slot);
    queues_.erase(queues_.at(slot));
  }

  KernelContext& context_;
  const plan::Frame& frame_;
  std::size_t index_;
  HeldRows& rows_;
  KeyedState queues_;
  std::optional<IdleKeys> idle_;
  std::vector<KeyWord> key_;
  /// Takes a held row, and writes its key to `key_`. It returns Skipped if the row does not count.
  lower::Kernel encode_key_;
  /// Takes a held row, and an earlier one to which it gives its results.
  lower::Kernel fill_;
};

}  // namespace

std::unique_ptr<WaitingFrame> make_lead_frame(const WaitingFrameSetup& setup) {
  return std::make_unique<LeadFrame>(setup);
}

}  // namespace weir
