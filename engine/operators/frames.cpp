#include "operators/frames.hpp"

#include "functions/sliding_sum.hpp"
#include "kernel/interpreter.hpp"
#include "operators/entry_queue.hpp"
#include "schema/row_copy.hpp"

namespace weir {
namespace {

using lower::FrameChain;
using lower::FrameEntry;

std::byte* bytes_of(FrameEntry* entry) { return reinterpret_cast<std::byte*>(entry); }
FrameEntry* entry_at(std::byte* bytes) { return reinterpret_cast<FrameEntry*>(bytes); }
FrameChain& chain_in(std::byte* state) { return *reinterpret_cast<FrameChain*>(state); }

class UnboundedFrame final : public Frame {
 public:
  UnboundedFrame(const plan::Frame& frame, KernelContext& context)
      : Frame(frame, lower::Lifetime::Growing, context), entry_(aggregation().entry_size()) {
    set_spare(entry_.data());
  }

  void admit() override { admit_to(partitions().state(partitions().slot_of_row())); }

 private:
  std::vector<std::byte> entry_;
};

// Holds its rows, chained by key, so that each can be taken out again.
class SlidingFrame : public Frame {
 public:
  void save(const StateWriter& state, const std::string& role) const override {
    Frame::save(state, role);
    const RowLayout& arguments = aggregation().arguments();
    lower::KeyCodec keys(partitions().key_layout(), context_);
    Schema schema = concatenated(partitions().key_layout().schema(), arguments.schema());
    schema.push_back({"time", Type::Timestamp});
    const StateRows rows = state.add(role + ":rows", std::move(schema));
    for_each_entry([&](FrameEntry* entry) {
      const KeyWord* key = partitions().table().key(entry->slot);
      StateRow row = concatenated(keys.values_of(key), arguments.read(bytes_of(entry)));
      row.emplace_back(entry->time);
      rows.add(std::move(row));
    });
  }

  // Adding the rows again rebuilds the lists. Sums then get their saved totals, which depend in their last
  // bits on rows that have left.
  void restore(const StateReader& state, const std::string& role) override {
    lower::Emitter code;
    aggregation().emit_add(emit_site(code));
    const auto interpreter = ir::make_interpreter();
    const lower::Kernel add = code.finish(*interpreter);
    lower::KeyCodec keys(partitions().key_layout(), context_);
    for (const StateRow& row : state.rows(role + ":rows")) {
      aggregation().arguments().write(spare(), std::span(row).subspan(keys.row_layout().columns().size()));
      link(partitions().slot_of(keys.encode(row)), integer_at(row, row.size() - 1));
      renew_spare();
      add.run(context_);
    }
    Frame::restore(state, role);
  }

 protected:
  SlidingFrame(const plan::Frame& frame, KernelContext& context, const KernelCompiler& compile)
      : Frame(frame, lower::Lifetime::Sliding, context), context_(context) {
    lower::Emitter code;
    aggregation().emit_remove({code, {code.row(0)}, {code.row(1)}});
    remove_ = compile(code);
  }

  virtual void renew_spare() = 0;
  virtual void for_each_entry(const std::function<void(FrameEntry*)>& visit) const = 0;
  KernelContext& context() const { return context_; }

  // Makes the spare entry its key's newest.
  void link(Slot slot, Nanos time) {
    FrameEntry* entry = entry_at(spare());
    entry->next = nullptr;
    entry->time = time;
    entry->slot = slot;
    keep_strings(aggregation().arguments(), spare(), context_.pool);
    std::byte* state = partitions().state(slot);
    FrameChain& chain = chain_in(state);
    (chain.oldest == nullptr ? chain.oldest : chain.newest->next) = entry;
    chain.newest = entry;
    admit_to(state);
  }

  // `entry` is the oldest of its key.
  void take_out(std::byte* state, FrameEntry* entry) {
    chain_in(state).oldest = entry->next;
    const std::array<const std::byte*, 2> rows{state, bytes_of(entry)};
    if (remove_.run(context_, rows.data()) != lower::Status::Done) [[unlikely]]
      rebuild_stale_sums(state);
  }

  void rebuild_stale_sums(std::byte* state) {
    for (const auto& [offset, argument] : aggregation().sums_to_rebuild()) {
      auto* sum = reinterpret_cast<SlidingSum*>(state + offset);
      if (!sum->is_stale()) continue;
      *sum = {};
      for (FrameEntry* entry = chain_in(state).oldest; entry != nullptr; entry = entry->next) {
        if (!argument.is_null(bytes_of(entry)))
          SlidingSum::change(sum, argument.load<double>(bytes_of(entry)), 1);
      }
    }
  }

  void release(FrameEntry* entry) {
    release_strings(aggregation().arguments(), bytes_of(entry), context_.pool);
  }

 private:
  KernelContext& context_;
  lower::Kernel remove_;
};

class RowsFrame final : public SlidingFrame {
 public:
  RowsFrame(const plan::Frame& frame, KernelContext& context, const KernelCompiler& compile)
      : SlidingFrame(frame, context, compile), preceding_(frame.preceding) {
    renew_spare();
  }

  void admit() override {
    const Slot slot = partitions().slot_of_row();
    std::byte* state = partitions().state(slot);
    if (aggregation().rows().load<std::int64_t>(state) <= preceding_) {
      link(slot, context().now);
      return renew_spare();
    }
    FrameEntry* oldest = chain_in(state).oldest;
    take_out(state, oldest);
    release(oldest);
    link(slot, context().now);
    set_spare(bytes_of(oldest));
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

// All keys share one queue, as their rows leave in the order in which they came.
class RangeFrame final : public SlidingFrame {
 public:
  RangeFrame(const plan::Frame& frame, KernelContext& context, const KernelCompiler& compile)
      : SlidingFrame(frame, context, compile),
        preceding_(frame.preceding),
        entries_(aggregation().entry_size(), context.pool) {
    set_spare(entries_.spare());
  }

  void admit() override {
    expire();
    link(partitions().slot_of_row(), context().now);
    renew_spare();
  }

  [[gnu::always_inline]] bool expire() override {
    const Nanos oldest_kept = shifted(context().now, -preceding_);
    for (; !entries_.empty(); entries_.pop()) {
      FrameEntry* entry = entry_at(entries_.front());
      if (entry->time >= oldest_kept) return true;
      if (entry->next == nullptr) {
        partitions().erase(entry->slot);
      } else {
        take_out(partitions().state(entry->slot), entry);
      }
      release(entry);
    }
    return false;
  }

 private:
  void renew_spare() override {
    entries_.push();
    set_spare(entries_.spare());
  }

  void for_each_entry(const std::function<void(FrameEntry*)>& visit) const override {
    entries_.for_each([&](std::byte* entry) { visit(entry_at(entry)); });
  }

  Nanos preceding_;
  EntryQueue entries_;
};

}  // namespace

std::unique_ptr<Frame> make_frame(const plan::Frame& frame, KernelContext& context,
                                  const KernelCompiler& compile) {
  using Extent = ast::Window::Extent;
  if (frame.extent == Extent::Range) return std::make_unique<RangeFrame>(frame, context, compile);
  if (frame.extent == Extent::Rows) return std::make_unique<RowsFrame>(frame, context, compile);
  return std::make_unique<UnboundedFrame>(frame, context);
}

}  // namespace weir
