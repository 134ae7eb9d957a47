// The base classes of all kinds of GROUP BY over a stream.
#pragma once

#include "functions/scalar/periods.hpp"
#include "operators/core/idle_keys.hpp"
#include "operators/core/keyed_aggregates.hpp"
#include "operators/core/operator.hpp"

namespace weir {

/// Prepares input rows, and publishes the groups of closed windows. A kernel that works on a group takes the
/// group's record as its first row.
class Grouping : public Operator {
 protected:
  explicit Grouping(const OperatorSetup& setup) : Operator(setup), group_(*node().as<plan::Group>()) {}

  const plan::Group& group() const { return group_; }

  /// Emits the filter, and then calls `emit` for the code that computes the row's key and the aggregates'
  /// arguments.
  void emit_preparation(lower::Emitter& code, const std::function<void(lower::Expressions&)>& emit) const;
  void compile_preparation(const std::function<void(lower::Expressions&)>& emit);
  bool prepare(const std::byte* row) {
    const lower::Status status = prepare_.run(context(), &row);
    if (status != lower::Status::Done) drop(status, prepare_, input(), row);
    return status == lower::Status::Done;
  }

  /// Compiles the kernel of `close`. `entry` returns the address at which that kernel finds the group's
  /// newest row.
  void compile_closing(const KeyedAggregates& groups,
                       const std::function<ir::Address(lower::Emitter&)>& entry);
  /// Publishes the group's row, for a window whose last nanosecond is the current time.
  void close(const KeyedAggregates& groups, Slot slot, Nanos start, const std::byte* entry = nullptr);

  /// Reports a row error, and returns false, unless both ends of the row's window are valid timestamps.
  bool check_window_bounds(const Periods::Span& window, const std::byte* row);

 private:
  const plan::Group& group_;
  lower::Kernel prepare_;
  lower::Kernel close_;
  Nanos start_ = kNoTime;
  Nanos end_ = kNoTime;
  std::optional<lower::KeyCodec> codec_;
};

/// The base of the operators whose groups only gain rows, and never lose one.
class GrowingGroups : public Grouping {
 public:
  void save(const StateWriter& state) const override;
  void restore(const StateReader& state) override;

 protected:
  /// If `lifetime` is set, `idle` tracks which keys have been idle for that long.
  GrowingGroups(const OperatorSetup& setup, std::optional<Nanos> lifetime);

  KeyedAggregates& groups() { return groups_; }
  const KeyedAggregates& groups() const { return groups_; }
  std::optional<IdleKeys>& idle() { return idle_; }
  const std::optional<IdleKeys>& idle() const { return idle_; }

  lower::KeyLayout::Words emit_key_and_entry(lower::Expressions& values) const;
  lower::AccumulatorTarget site_at(lower::Emitter& code, ir::Int record) const {
    return {code, ir::Address{record} + groups_.table().payload_offset(), code.fixed(entry_.data())};
  }
  lower::AccumulatorTarget site_in(lower::Emitter& code) const { return site_at(code, code.row(0)); }
  void compile_closing() {
    Grouping::compile_closing(groups_, [&](lower::Emitter& code) { return site_in(code).entry; });
  }
  lower::Status run_on(const lower::Kernel& kernel, Slot slot) {
    const std::byte* record = groups_.table().record(slot);
    return kernel.run(context(), &record);
  }

 private:
  KeyedAggregates groups_;
  std::vector<std::byte> entry_;
  std::optional<IdleKeys> idle_;
};

}  // namespace weir
