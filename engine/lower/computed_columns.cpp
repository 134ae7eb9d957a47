#include "lower/computed_columns.hpp"

#include <algorithm>
#include <iterator>
#include <numeric>

#include <fmt/core.h>

#include "lower/expressions.hpp"
#include "schema/constraints.hpp"

namespace weir::lower {

ComputedColumns::ComputedColumns(const std::vector<plan::Expr>& computed, RowLayout stored, RowLayout whole,
                                 ir::Backend& backend)
    : stored_(std::move(stored)), whole_(std::move(whole)), row_(whole_.size()) {
  std::ranges::copy_if(whole_.columns(), std::back_inserter(constrained_), has_constraints);
  // The layout must promise nothing, as the constraints are checked afterwards.
  Schema unchecked;
  std::ranges::transform(stored_.columns(), std::back_inserter(unchecked), unconstrained);
  std::vector<std::size_t> picks(stored_.parts().size());
  std::iota(picks.begin(), picks.end(), 0);
  stored_ = stored_.view(unchecked, picks);

  Emitter code;
  Expressions values(code, input_columns(code, stored_));
  RowWriter writer(code, whole_, code.fixed(row_.data()));
  for (std::size_t i = 0; i < computed.size(); ++i) {
    if (computed[i]) {
      code.store(code.fixed(&current_), code.constant(static_cast<std::int64_t>(i)));
      writer.write(values.value_of(computed[i]));
    } else {
      writer.write(code.load_column({code.row(0)}, stored_[targets_.size()], Nullability::MaybeNull));
      targets_.push_back(whole_[i]);
    }
  }
  kernel_ = code.finish(backend);
}

const std::byte* ComputedColumns::compute(KernelContext& context, const std::byte* row,
                                          ColumnFaults& faults) {
  if (const Status status = kernel_.run(context, &row); status != Status::Done) [[unlikely]] {
    faults.add(RejectCode::Unreadable, fmt::format("column '{}' cannot be computed: {}",
                                                   whole_[current_].name, kernel_.message_of(status)));
    return with_nulls(row);
  }
  for (const Column& column : constrained_) meets_constraints(column, row_.data(), &faults);
  return row_.data();
}

const std::byte* ComputedColumns::with_nulls(const std::byte* row) {
  for (const Column& column : whole_.columns()) column.write(row_.data(), {});
  copy_columns(stored_.columns(), row, targets_, row_.data());
  return row_.data();
}

}  // namespace weir::lower
