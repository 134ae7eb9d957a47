// A row inside a pipeline, whose values lie in registers or where they came from.
#pragma once

#include <functional>
#include <memory>

#include "lower/emitter.hpp"
#include "plan/plan.hpp"

namespace weir {

/// One part of a row: a column, or a member of a tuple. An operator that passes a column on passes its cell,
/// so nothing is copied.
struct Cell {
  static Cell of(lower::Scalar value);
  static Cell loaded_by(std::function<lower::Scalar()> load) {
    return {std::make_shared<std::function<lower::Scalar()>>(std::move(load))};
  }

  /// A tuple's value has no members.
  lower::Scalar value() const;

  /// Cells that share this have the same value.
  std::shared_ptr<const std::function<lower::Scalar()>> load;
  /// Set once the row has passed a filter that a NULL here would have failed.
  bool is_not_null = false;
};

struct PipelineRow {
  /// A flat row, which must not change while the kernel runs.
  static PipelineRow in_memory(lower::Emitter& code, ir::Int row, const RowLayout& layout,
                               Nullability nullability = Nullability::MaybeNull);

  /// Adds the cells of a value and of its members.
  void add(const lower::Scalar& value);
  /// The row as a reader with this edge sees it.
  PipelineRow through(const plan::Edge& edge) const;
  /// The value of the column of this type whose first part is `part`.
  lower::Scalar value_at(std::size_t part, const Type& type) const;
  /// Returns the address of a flat row with that layout, in which at least the parts in `picks` are right.
  ir::Int materialized(lower::Emitter& code, const RowLayout& layout,
                       std::span<const std::size_t> picks) const;

  std::vector<Cell> cells = {};
  /// Set if the row is already flat.
  std::optional<ir::Int> memory = {};
};

/// The columns of `schema` that cannot be NULL in a row that meets the condition, as the indexes of their
/// parts.
std::vector<std::size_t> parts_required_by(const plan::Expr& condition, const Schema& schema);

}  // namespace weir
