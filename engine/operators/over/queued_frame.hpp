// The base of the frames whose rows leave by time: those of RANGE and HOP.
#pragma once

#include "operators/core/entry_queue.hpp"
#include "operators/over/sliding_frame.hpp"

namespace weir {

/// All keys share one queue, as rows leave in the order of their times. A key is present while it has
/// rows.
class QueuedFrame : public SlidingFrame {
 public:
  /// Returns whether any rows are left.
  bool drop_before(Nanos oldest_kept);

 protected:
  /// What follows each entry.
  struct Trailer {
    Nanos time;
    std::byte* state;
  };

  /// Each Trailer is followed by `extra` bytes, for the derived class.
  QueuedFrame(SharedKeys& table, const std::vector<plan::Expr>& keys,
              const std::vector<plan::Aggregate>& aggregates, KernelContext& context, ir::Backend& backend,
              std::function<void(std::byte*)> on_start, std::size_t extra = 0);

  std::size_t extra_offset() const { return aggregation().entry_size() + sizeof(Trailer); }
  std::byte* append(std::byte* state, Nanos time) override;

  void emit_drop_before(lower::Emitter& code, ir::Int oldest_kept);
  /// Emits `append`.
  ir::Address emit_enqueue(lower::Emitter& code, ir::Address state, ir::Int time);

  const EntryQueue& entries() const { return entries_; }
  Trailer& trailer_of(std::byte* entry) const {
    return *reinterpret_cast<Trailer*>(entry + aggregation().entry_size());
  }

 private:
  static void drop_front(QueuedFrame* frame);
  static void push_entry(EntryQueue* entries) { entries->push(); }

  void for_each_entry(const VisitEntry& visit) const override;

  EntryQueue entries_;
  lower::Kernel remove_;
};

}  // namespace weir
