#include "operators/over/frames.hpp"

#include <utility>

#include "operators/over/sliding_frame.hpp"

namespace weir {
namespace {

using lower::FrameChain;
using lower::FrameEntry;

class UnboundedFrame final : public FrameState {
 public:
  UnboundedFrame(const plan::Frame& frame, KernelContext& context)
      : FrameState(frame.keys, frame.aggregates, lower::Lifetime::Growing, context),
        entry_(aggregation().entry_size()) {
    set_spare(entry_.data());
  }

  void admit() override { admit_to(keyed().state(keyed().slot_of_row())); }
  bool admits_in_kernel() const override { return true; }

 private:
  std::vector<std::byte> entry_;
};

class RowsFrame final : public SlidingFrame {
 public:
  RowsFrame(const plan::Frame& frame, KernelContext& context, const KernelCompiler& compile)
      : SlidingFrame(frame.keys, frame.aggregates, context, compile), preceding_(frame.preceding) {
    renew_spare();
  }

  void admit() override {
    const Slot slot = keyed().slot_of_row();
    std::byte* state = keyed().state(slot);
    if (aggregation().rows().load<std::int64_t>(state) <= preceding_) {
      link(slot, context().now);
      return renew_spare();
    }
    FrameEntry* oldest = chain_in(state).oldest;
    remove_oldest(state, oldest);
    release(oldest);
    // The row reuses the oldest row's entry, so a key's entries stay in the order of their addresses.
    std::byte* const arrived = spare();
    copy_words(bytes_of(oldest), arrived, aggregation().arguments().size());
    set_spare(bytes_of(oldest));
    link(slot, context().now);
    set_spare(arrived);
    __builtin_prefetch(chain_in(state).oldest);
  }

  void forget(Slot slot) override {
    for (FrameEntry* next = chain_in(keyed().state(slot)).oldest; next != nullptr;) {
      FrameEntry* const entry = std::exchange(next, next->next);
      release(entry);
      context().pool.release(bytes_of(entry), aggregation().entry_size());
    }
    FrameState::forget(slot);
  }

 private:
  void renew_spare() override { set_spare(context().pool.allocate(aggregation().entry_size())); }

  void for_each_entry(const std::function<void(FrameEntry*)>& visit) const override {
    partitions().table().for_each([&](Slot slot) {
      const auto* chain = reinterpret_cast<const FrameChain*>(partitions().table().payload(slot));
      for (FrameEntry* entry = chain->oldest; entry != nullptr; entry = entry->next) visit(entry);
    });
  }

  std::int64_t preceding_;
};

class RangeFrame final : public QueuedFrame {
 public:
  RangeFrame(const plan::Frame& frame, KernelContext& context, const KernelCompiler& compile)
      : QueuedFrame(frame.keys, frame.aggregates, context, compile), preceding_(frame.preceding) {}

  void admit() override {
    expire();
    enqueue();
  }

  bool admits_in_kernel() const override { return aggregation().arguments().strings().empty(); }

  ir::Address emit_room(lower::Emitter& code, const lower::KeyLayout::Words& key,
                        ir::Label slow_path) override {
    const ir::Int now = code.load(lower::Emitter::in_context(offsetof(KernelContext, now)));
    emit_drop_before(code, code.checked(ir::Op::SubtractChecked, now, code.constant(preceding_), slow_path),
                     slow_path);
    emit_page_end_check(code, slow_path);
    return FrameState::emit_room(code, key, slow_path);
  }

  lower::AccumulatorTarget emit_admission(lower::Emitter& code, ir::Address state) const override {
    return {code, state, emit_enqueue(code, state)};
  }

  [[gnu::always_inline]] bool expire() override { return drop_before(shifted(context().now, -preceding_)); }

 private:
  Nanos preceding_;
};

}  // namespace

std::unique_ptr<FrameState> make_frame(const plan::Frame& frame, KernelContext& context,
                                       const KernelCompiler& compile) {
  using Extent = ast::Window::Extent;
  if (frame.extent == Extent::Range) return std::make_unique<RangeFrame>(frame, context, compile);
  if (frame.extent == Extent::Rows) return std::make_unique<RowsFrame>(frame, context, compile);
  return std::make_unique<UnboundedFrame>(frame, context);
}

}  // namespace weir
