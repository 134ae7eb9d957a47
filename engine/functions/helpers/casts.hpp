// Casts from and to text, as kernels call them. The text is DuckDB's, which is not that of Weir's files.
#pragma once

#include "functions/kernel_context.hpp"
#include "schema/type.hpp"

namespace weir::helpers {

/// Leaves the value, or a double's bits, in `word_result`. False if the text is no such value.
bool cast_from_text(KernelContext* context, const char* data, std::size_t size, Type::Kind to) noexcept;

/// Takes a double as its bits, and leaves the text in `text_result`.
void cast_to_text(KernelContext* context, std::int64_t word, Type::Kind from) noexcept;

// A blob's text has `\xNN` for quotes, backslashes and all that is not printable ASCII. Both leave their
// result in `text_result`.
bool blob_from_text(KernelContext* context, const char* data, std::size_t size) noexcept;
void blob_to_text(KernelContext* context, const char* data, std::size_t size) noexcept;

}  // namespace weir::helpers
