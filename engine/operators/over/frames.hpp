// The state of one OVER clause, for any kind of frame: unbounded, ROWS or RANGE.
#pragma once

#include <functional>

#include "operators/keyed/keyed_aggregates.hpp"

namespace weir {

class FrameState {
 public:
  /// Emits the result of the aggregate with that index.
  using Results = std::function<lower::Scalar(std::size_t)>;

  virtual ~FrameState() = default;

  const lower::Aggregation& aggregation() const { return partitions_.aggregation(); }

  /// Emits code that adds a row, and evicts those that leave the frame. That code cannot fail.
  virtual Results emit_row(PipelineBuilder& pipeline, const RowKeyValues& key,
                           const lower::Aggregation::Arguments& arguments) = 0;
  virtual void on_timer() { states().sweep_if_due(); }

  virtual void save(const StateWriter& state, const std::string& role) const {
    partitions_.save(state, role);
  }
  virtual void restore(const StateReader& state, const std::string& role) {
    partitions_.restore(state, role);
  }

  KeyedState& states() { return partitions_.states(); }
  const KeyedState& states() const { return partitions_.states(); }

 protected:
  FrameState(SharedKeys& table, const std::vector<plan::Expr>& keys, lower::Aggregation aggregation,
             KernelContext& context, KeyedState::Options options, std::size_t extra = 0)
      : partitions_(table, keys, std::move(aggregation), context, std::move(options), extra) {}

  KeyedAggregates& partitions() { return partitions_; }
  const KeyedAggregates& partitions() const { return partitions_; }
  KernelContext& context() const { return partitions_.context(); }

  Results emit_add(const lower::AccumulatorTarget& site,
                   const lower::Aggregation::Arguments& arguments) const {
    return [this, site, emptiness = aggregation().emit_add(site, arguments)](std::size_t index) {
      return aggregation().emit_result(site, index, emptiness);
    };
  }

 private:
  KeyedAggregates partitions_;
};

struct FrameSetup {
  const plan::Frame& frame;
  SharedKeys& table;
  KernelContext& context;
  ir::Backend& backend;
  std::optional<Nanos> expiry;
  LazyTimer timer;
  /// How often a RANGE frame drops its old rows while no new ones come.
  Nanos sweep_period;
};

std::unique_ptr<FrameState> make_frame(const FrameSetup& setup);
std::unique_ptr<FrameState> make_rows_frame(const FrameSetup& setup);

}  // namespace weir
