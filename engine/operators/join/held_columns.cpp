#include "operators/join/held_columns.hpp"

#include <algorithm>

namespace weir {

HeldColumns::HeldColumns(const std::vector<plan::Expr>& uses, plan::Expression::Kind side,
                         const RowLayout& input) {
  const auto collect = [&](const plan::Expr& part) -> plan::Expr {
    if (part->kind == side) plan::intern(columns_, part);
    return nullptr;
  };
  for (const plan::Expr& use : uses) {
    if (use) plan::rewritten(use, collect);
  }
  Schema schema;
  for (const plan::Expr& column : columns_) schema.push_back({input[column->index].name, column->type});
  layout_ = RowLayout(schema);
  absent_.resize(layout_.size());
  arrived_.resize(layout_.size());
  layout_.write_defaults(absent_.data());
}

lower::Scalar HeldColumns::emit_column(lower::Emitter& code, ir::Address row,
                                       const plan::Expression& column) const {
  const auto held = std::ranges::find(columns_, column.index, &plan::Expression::index);
  return code.load_column(row, layout_[held - columns_.begin()], nullable_if(column.may_be_null));
}

}  // namespace weir
