#pragma once

#include "lower/key_layout.hpp"

namespace weir {

/// Computes a key from a table's rows. Its expressions cannot fail.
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

  /// Valid until the next call, and borrows from the row. Null for a key that matches nothing.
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
