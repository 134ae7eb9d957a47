#pragma once

#include <functional>

#include "operators/core/keyed_aggregates.hpp"

namespace weir {

using KernelCompiler = std::function<lower::Kernel(lower::Emitter&)>;

/// The state of one OVER clause. For each row, a kernel prepares its key and its entry, `admit` makes room
/// for it, and a kernel adds it and reads the results.
class FrameState {
 public:
  virtual ~FrameState() = default;

  lower::KeyLayout::Words emit_preparation(lower::Expressions& values) const {
    return partitions_.emit_preparation(values, values.code().through(spare_));
  }
  virtual void admit() = 0;
  /// Whether a kernel can do the usual case of `admit`, with the next two.
  virtual bool admits_in_kernel() const { return false; }
  /// Gives the state of the row's key. If it goes to `unusual`, `admit` can still be called.
  virtual ir::Address emit_room(lower::Emitter& code, const lower::KeyLayout::Words& key, ir::Label unusual) {
    return ir::Address{partitions_.table().emit_find(code, key, unusual)} +
           partitions_.table().payload_offset();
  }
  virtual lower::AccumulatorSite emit_admission(lower::Emitter& code, ir::Address state) const {
    return {code, state, code.through(spare_)};
  }
  /// Where the admitted row is.
  lower::AccumulatorSite emit_site(lower::Emitter& code) const {
    return {code, code.through(state_), code.through(entry_)};
  }
  const lower::Aggregation& aggregation() const { return partitions_.aggregation(); }

  const KeyedAggregates& partitions() const { return partitions_; }
  /// That of the admitted row.
  Slot slot_of_row() { return partitions_.slot_of_row(); }
  /// Drops all of a key. Not for a frame that goes by time.
  virtual void forget(Slot slot) { partitions_.erase(slot); }

  /// Drops the rows that time has left behind, and gives whether there will be more.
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
  /// The spare entry becomes the admitted one.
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
