// The state of one OVER clause, for any kind of frame: unbounded, ROWS or RANGE.
#pragma once

#include <functional>

#include "operators/core/keyed_aggregates.hpp"

namespace weir {

using KernelCompiler = std::function<lower::Kernel(lower::Emitter&)>;

/// Each row takes three steps. A kernel computes its key, and writes the aggregates' arguments to the spare
/// entry, a buffer that is not yet part of the frame. `admit` then finds the key's state and evicts the rows
/// that leave the frame. Last, a kernel adds the entry and reads the results.
class FrameState {
 public:
  virtual ~FrameState() = default;

  lower::KeyLayout::Words emit_preparation(lower::Expressions& values) const {
    return partitions_.emit_preparation(values, values.code().dereference(spare_));
  }
  virtual void admit() = 0;
  /// Whether the fast path can do the common case of `admit`, through `emit_room` and `emit_admission`.
  virtual bool admits_in_kernel() const { return false; }
  /// Emits code that evicts old rows and finds the state of the row's key. If that code jumps to `slow_path`,
  /// `admit` can still be called.
  virtual ir::Address emit_room(lower::Emitter& code, const lower::KeyLayout::Words& key,
                                ir::Label slow_path) {
    return ir::Address{partitions_.table().emit_find(code, key, slow_path)} +
           partitions_.table().payload_offset();
  }
  /// Emits code that adds the incoming row's entry to the frame. That code cannot exit to the slow path.
  virtual lower::AccumulatorTarget emit_admission(lower::Emitter& code, ir::Address state) const {
    return {code, state, code.dereference(spare_)};
  }
  /// Emits code that loads the key's state and the entry of the row for which `admit` was last called.
  lower::AccumulatorTarget emit_site(lower::Emitter& code) const {
    return {code, code.dereference(state_), code.dereference(entry_)};
  }
  const lower::Aggregation& aggregation() const { return partitions_.aggregation(); }

  const KeyedAggregates& partitions() const { return partitions_; }
  /// The slot of the current row's key.
  Slot slot_of_row() { return partitions_.slot_of_row(); }
  /// Drops a key and all its rows. It must not be called on a RANGE frame.
  virtual void forget(Slot slot) { partitions_.erase(slot); }

  /// Drops the rows that are too old for a RANGE frame, and returns whether any rows are left to expire
  /// later.
  virtual bool expire() { return false; }

  virtual void save(const StateWriter& state, const std::string& role) const {
    partitions_.save(state, role);
  }
  virtual void restore(const StateReader& state, const std::string& role) {
    partitions_.restore(state, role);
  }

 protected:
  FrameState(const std::vector<plan::Expr>& keys, const std::vector<plan::Aggregate>& aggregates,
             lower::Lifetime lifetime, KernelContext& context)
      : partitions_(keys, aggregates, lifetime, context) {}

  KeyedAggregates& keyed() { return partitions_; }

  std::byte* const& spare() const { return spare_; }
  void set_spare(std::byte* entry) { spare_ = entry; }
  /// Records the incoming row's entry (`spare_`) and its key's `state`, for the code from `emit_site` to
  /// load.
  void admit_to(std::byte* state) {
    state_ = state;
    entry_ = spare_;
  }

 private:
  KeyedAggregates partitions_;
  std::byte* spare_ = nullptr;
  std::byte* entry_ = nullptr;
  std::byte* state_ = nullptr;
};

std::unique_ptr<FrameState> make_frame(const plan::Frame& frame, KernelContext& context,
                                       const KernelCompiler& compile);

}  // namespace weir
