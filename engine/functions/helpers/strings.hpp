// The helpers that kernels call for strings.
#pragma once

#include "functions/kernel_context.hpp"

namespace weir::helpers {

/// Returns a negative number, 0 or a positive number. It compares bytes, which for UTF-8 is code point order.
std::int64_t compare_text(const char* a, std::size_t a_size, const char* b, std::size_t b_size) noexcept;

std::int64_t count_characters(const char* data, std::size_t size) noexcept;

/// The text must have at least 16 bytes.
std::uint64_t hash_long_text(const char* data, std::size_t size, std::uint64_t seed) noexcept;

/// Frees `kept`, a string in an operator's state, and replaces it with a copy of `data`.
void replace_kept_text(KernelContext* context, detail::Text* kept, const char* data,
                       std::size_t size) noexcept;

}  // namespace weir::helpers
