// The helpers that kernels call to cast from and to text. The text is as DuckDB writes it, which differs from
// the text in Weir's files.
#pragma once

#include "functions/kernel_context.hpp"
#include "weir/schema.hpp"

namespace weir::helpers {

/// Stores the value, or a double's bits, in `word_result`. Returns false if the text is not a valid `to`.
bool cast_from_text(KernelContext* context, const char* data, std::size_t size, Type::Kind to) noexcept;

/// Stores the text in `text_result`. A double is passed as its bits.
void cast_to_text(KernelContext* context, std::int64_t word, Type::Kind from) noexcept;

// A blob's text has `\xNN` for quotes, backslashes and every byte that is not printable ASCII. Both functions
// store their result in `text_result`.
bool blob_from_text(KernelContext* context, const char* data, std::size_t size) noexcept;
void blob_to_text(KernelContext* context, const char* data, std::size_t size) noexcept;

}  // namespace weir::helpers
