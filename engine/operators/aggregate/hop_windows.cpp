// HOP slides one frame along, and reads it at the end of each window. So a row costs the same however many
// windows it is in.
#include <algorithm>

#include "operators/aggregate/grouping.hpp"
#include "operators/over/sliding_frame.hpp"

namespace weir {
namespace {

// Each entry is followed by its number, so that groups can be put in the order of their first rows.
class NumberedFrame final : public QueuedFrame {
 public:
  NumberedFrame(const plan::Group& group, KernelContext& context, const KernelCompiler& compile)
      : QueuedFrame(group.keys, group.aggregates, context, compile, sizeof(std::uint64_t)),
        number_{static_cast<std::uint32_t>(aggregation().entry_size())} {}

  void admit() override { enqueue(); }

  /// Drops the rows before `start`, and returns whether any rows are left.
  bool slide_to(Nanos start) {
    const bool has_rows = drop_before(start);
    std::erase_if(keys_, [&](const Key& key) { return !partitions().table().has(key.slot); });
    return has_rows;
  }

  /// Calls `visit` with each key's slot and newest entry, in the order of the keys' oldest rows.
  template <class Visit>
  void for_each_key(const Visit& visit) {
    for (Key& key : keys_) key.first_row = number_.load<std::uint64_t>(bytes_of(chain_of(key.slot).oldest));
    std::ranges::sort(keys_, {}, &Key::first_row);
    for (const Key& key : keys_) visit(key.slot, bytes_of(chain_of(key.slot).newest));
  }

 private:
  struct Key {
    Slot slot;
    std::uint64_t first_row = 0;
  };

  const lower::FrameChain& chain_of(Slot slot) { return chain_in(keyed().state(slot)); }

  void renew_spare() override {
    if (partitions().table().size() > keys_.size()) keys_.push_back({entry_at(spare())->slot});
    number_.store(spare(), admitted_++);
    QueuedFrame::renew_spare();
  }

  Place number_;
  std::uint64_t admitted_ = 0;
  /// The keys that have rows. Iterating over the table instead would visit every slot that it ever had.
  std::vector<Key> keys_;
};

class Hop final : public Grouping {
 public:
  explicit Hop(const OperatorSetup& setup)
      : Grouping(setup),
        steps_(group().window->cadence.periods),
        size_(group().window->length),
        frame_(group(), context(), [&](lower::Emitter& code) { return compile(code); }) {
    compile_preparation([&](lower::Expressions& values) { frame_.emit_preparation(values); });
    lower::Emitter adding;
    frame_.aggregation().emit_add(frame_.emit_site(adding));
    add_ = compile(adding);
    compile_closing(frame_.partitions(), [](lower::Emitter& code) { return ir::Address{code.row(1)}; });
  }

  void receive(const std::byte* row) override {
    if (!prepare(row) || !has_time_for(row)) return;
    const Int128 now = context().now;
    if (!check_window_bounds({now - size_, now + size_}, row)) return;
    if (start_ == kNoTime && !open_first_window()) return;
    frame_.admit();
    add_.run(context());
  }

  void on_timer() override {
    frame_.for_each_key(
        [&](Slot slot, const std::byte* newest) { close(frame_.partitions(), slot, start_, newest); });
    start_ = shifted(start_, steps_.length);
    if (frame_.slide_to(start_)) return set_timer(next_rows_due());
    start_ = kNoTime;
  }

  void skip_to(Nanos time) override {
    if (next_rows_due() >= time) return;
    cancel_timers();
    start_ = low_half(steps_.around(shifted(time, -size_)).end);
    if (frame_.slide_to(start_)) return set_timer(next_rows_due());
    start_ = kNoTime;
  }

  Nanos next_rows_due() const override { return start_ == kNoTime ? kEndOfTime : start_ + size_ - 1; }

  void save(const StateWriter& state) const override { frame_.save(state, "groups"); }

  void restore(const StateReader& state) override {
    frame_.restore(state, "groups");
    if (frame_.partitions().table().size() != 0) open_first_window();
  }

 private:
  /// Returns false if the clock is in a gap between two windows.
  bool open_first_window() {
    const Int128 start = steps_.around(context().now - size_).end;
    if (start > context().now) return false;
    start_ = low_half(start);
    set_timer(next_rows_due());
    return true;
  }

  Periods steps_;
  Nanos size_;
  NumberedFrame frame_;
  /// The start of the earliest open window, or kNoTime while there are no rows.
  Nanos start_ = kNoTime;
  lower::Kernel add_;
};

}  // namespace

std::unique_ptr<Operator> make_hop(const OperatorSetup& setup) { return std::make_unique<Hop>(setup); }

}  // namespace weir
