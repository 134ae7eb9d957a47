// Computes the columns of an input's rows, for their admission and ahead of it.
#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>

#include "lower/computed_columns.hpp"
#include "plan/plan.hpp"
#include "weir/options.hpp"

namespace weir {

/// It has memory and a clock of its own, as a row must outlast the timers that its time fires.
class ComputedInput {
 public:
  ComputedInput(const plan::Plan& plan, plan::InputId input, ClockKind clock, ir::BackendKind kernels);

  struct Result {
    const std::byte* row;
    /// The row's time, or kNoTime if it has none.
    Nanos time;
    const Rejection* rejection;
  };
  /// `carried` is the time that the row has apart from its columns, or kNoTime. In the TIME column, now() is
  /// `clock`. In the others it is what a query will see, which is the row's time unless that is late. The
  /// result is valid until the next call.
  Result compute(const std::byte* row, Nanos clock, Nanos carried = kNoTime);
  /// For a row that is rejected already.
  const std::byte* with_nulls(const std::byte* row) { return columns_.with_nulls(row); }
  bool reads_clock() const { return reads_clock_; }

 private:
  const std::byte* compute_at(const std::byte* row, Nanos clock);

  KernelContext context_;
  std::unique_ptr<ir::Backend> backend_;
  lower::ComputedColumns columns_;
  /// It is empty if the input has no TIME column, or under the arrival clock.
  std::optional<Column> time_;
  bool reads_clock_;
  ColumnFaults faults_;
  Rejection rejection_{};
};

/// Tells a source what admission will make of a row of stored columns, so that rows can be merged, sorted and
/// paced by a computed time. Each copy has its own kernel, and belongs to one thread at a time.
class RowPreview {
 public:
  RowPreview() = default;
  RowPreview(std::shared_ptr<const plan::Plan> plan, plan::InputId input);
  RowPreview(const RowPreview& other) : plan_(other.plan_), input_(other.input_) {}
  RowPreview(RowPreview&&) = default;
  RowPreview& operator=(const RowPreview& other) { return *this = RowPreview(other); }
  RowPreview& operator=(RowPreview&&) = default;
  ~RowPreview() = default;

  /// Whether the input has computed columns. If not, `time_of` must not be called.
  bool is_needed() const { return plan_ != nullptr; }
  /// Whether it has those, and also a TIME column.
  bool gives_times() const { return is_needed() && plan_->inputs[input_].time_column; }
  /// Returns nothing for a row that will be rejected, and kNoTime for one that will take the clock's time.
  std::optional<Nanos> time_of(const std::byte* row);

 private:
  std::shared_ptr<const plan::Plan> plan_;
  plan::InputId input_ = 0;
  std::unique_ptr<ComputedInput> computed_;
};

/// Returns the paths of the inputs whose TIME either plan computes, and the other plan finds in another way.
/// The same stored rows may then get other times.
std::set<std::string> retimed_inputs(const plan::Plan& before, const plan::Plan& after);

}  // namespace weir
