// The columns that a join must store of one side's rows.
#pragma once

#include "lower/expressions.hpp"

namespace weir {

/// The columns of one side of a join that some expressions read, each once, as a row of their own.
class HeldColumns {
 public:
  /// Some of `uses` may be null.
  HeldColumns(const std::vector<plan::Expr>& uses, plan::Expression::Kind side, const RowLayout& input);

  const RowLayout& layout() const { return layout_; }
  /// A row of NULLs.
  const std::byte* absent() const { return absent_.data(); }
  /// The buffer into which the code from `emit_copy` writes the newest row.
  std::byte* arrived() { return arrived_.data(); }

  /// Emits code that copies the columns to `arrived`. `values` must read the rows of this side's input.
  void emit_copy(lower::Expressions& values) const {
    emit_copy(values, values.code().fixed(arrived_.data()));
  }
  void emit_copy(lower::Expressions& values, ir::Address row) const {
    values.write_row(columns_, layout_, row);
  }
  lower::Scalar emit_column(lower::Emitter& code, ir::Address row, const plan::Expression& column) const;

 private:
  std::vector<plan::Expr> columns_;
  RowLayout layout_;
  std::vector<std::byte> absent_;
  std::vector<std::byte> arrived_;
};

}  // namespace weir
