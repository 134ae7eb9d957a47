// The base class of all kinds of GROUP BY over a stream.
#pragma once

#include "functions/scalar/periods.hpp"
#include "operators/keyed/keyed_aggregates.hpp"
#include "operators/pipeline/pipeline.hpp"

namespace weir {

/// Prepares input rows, places late ones, and publishes the groups of closed windows.
class Grouping : public InlineOperator {
 public:
  Outlet* inline_outlet(std::size_t /*port*/) override { return group_.window ? nullptr : &outlet(); }

 protected:
  static constexpr std::string_view kWindowOutOfRange =
      "the row's window reaches past the years 1677 to 2262, which a timestamp holds";

  explicit Grouping(const OperatorSetup& setup) : InlineOperator(setup), group_(*node().as<plan::Group>()) {}

  const plan::Group& group() const { return group_; }

  struct Prepared {
    RowKeyValues key;
    lower::Aggregation::Arguments arguments;
  };
  /// Emits the code that can fail: the filter, the row's key and the aggregates' arguments.
  Prepared emit_preparation(PipelineBuilder& pipeline, const lower::Aggregation& aggregation) const;
  /// Makes it a row error unless the times from `before` earlier to `after` later are valid timestamps.
  static void emit_bounds_check(PipelineBuilder& pipeline, Nanos before, Nanos after);

  /// Which of the windows that a late row's own time lies in are still open.
  enum class OpenWindows { All, Some, None, InGap };
  /// Each window by time overrides this. `state` is what it has given to `emit_placement`.
  virtual OpenWindows place_late_row(Nanos /*time*/, std::byte* /*state*/) { return OpenWindows::All; }
  /// Emits code that finds the time by which the row is placed. If a window of a late row has closed, that
  /// code reports the row. If none is open, it ends the step.
  lower::OwnTime emit_placement(PipelineBuilder& pipeline, std::optional<ir::Address> state = {});

  /// Compiles the kernel of `close`.
  void compile_closing(const KeyedAggregates& groups);
  /// Publishes the group's row, for a window whose last nanosecond is the current time. In a sliding frame,
  /// `entry` is the group's newest.
  void close(const KeyedAggregates& groups, const std::byte* state, Nanos start,
             const std::byte* entry = nullptr);

 private:
  static void judge_late_row(Grouping* self, std::byte* state, const std::byte* row);

  const plan::Group& group_;
  /// The result of `judge_late_row`: the time by which to place the row, or kNoTime to leave it out.
  Nanos placed_at_ = kNoTime;
  lower::Kernel close_;
  Nanos start_ = kNoTime;
  Nanos end_ = kNoTime;
  std::optional<lower::KeyCodec> codec_;
};

}  // namespace weir
