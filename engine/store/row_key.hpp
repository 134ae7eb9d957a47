// Encodes the key of a table's row, for a lookup in a KeyTable.
#pragma once

#include "lower/key_layout.hpp"

namespace weir {

/// A compiled kernel that computes a key from a row. The key's expressions must not be able to fail.
class RowKey {
 public:
  RowKey(const std::vector<plan::Expr>& columns, lower::KeyLayout::Use use, const RowLayout& rows,
         KernelContext& context, ir::Backend& backend)
      : context_(context), layout_(columns), words_(layout_.words()) {
    lower::Emitter code;
    lower::Expressions values(code, lower::input_columns(code, rows));
    layout_.emit_encoding(values, columns, use, code.fixed(words_.data()));
    kernel_ = code.finish(backend);
  }
  RowKey(const RowKey&) = delete;
  RowKey& operator=(const RowKey&) = delete;

  const lower::KeyLayout& layout() const { return layout_; }

  /// Returns the row's key, which borrows from the row and is valid until the next call. Returns null for a
  /// join key that can match nothing, as it has a NULL or a NaN.
  const lower::KeyWord* of(const std::byte* row) const {
    return kernel_.run(context_, &row) == lower::Status::Done ? words_.data() : nullptr;
  }

 private:
  KernelContext& context_;
  lower::KeyLayout layout_;
  std::vector<lower::KeyWord> words_;
  lower::Kernel kernel_;
};

}  // namespace weir
