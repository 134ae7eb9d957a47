// Completes the rows of an input that has computed columns.
#pragma once

#include <vector>

#include "lower/kernel.hpp"
#include "plan/expression.hpp"
#include "schema/rejection.hpp"

namespace weir::lower {

class ComputedColumns {
 public:
  /// `computed` is as `plan::Stream` has it. Rows come as `stored`, and leave as `whole`.
  ComputedColumns(const std::vector<plan::Expr>& computed, RowLayout stored, RowLayout whole,
                  ir::Backend& backend);
  ComputedColumns(const ComputedColumns&) = delete;
  ComputedColumns& operator=(const ComputedColumns&) = delete;

  /// Returns the whole row, which is valid until the next call. Its strings are those of `row`, or lie in the
  /// context's arena. `faults` gets the expression that has failed, or else the constraints that are broken.
  const std::byte* compute(KernelContext& context, const std::byte* row, ColumnFaults& faults);
  /// Like `compute`, but leaves the computed columns NULL.
  const std::byte* with_nulls(const std::byte* row);

 private:
  RowLayout stored_;
  RowLayout whole_;
  /// Where the stored columns lie in a whole row.
  std::vector<Column> targets_;
  std::vector<Column> constrained_;
  std::vector<std::byte> row_;
  /// The index of the column that the kernel is computing.
  std::int64_t current_ = 0;
  Kernel kernel_;
};

}  // namespace weir::lower
