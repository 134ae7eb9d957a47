// Work on strings that kernels call.
#pragma once

#include "functions/kernel_context.hpp"

namespace weir::helpers {

/// Below, at or above 0, by bytes, which for UTF-8 is by code points.
std::int64_t compare_text(const char* a, std::size_t a_size, const char* b, std::size_t b_size) noexcept;

std::int64_t count_characters(const char* data, std::size_t size) noexcept;

/// For text of 16 bytes or more.
std::uint64_t hash_long_text(const char* data, std::size_t size, std::uint64_t seed) noexcept;

/// Replaces a string that state holds with a copy of another.
void replace_kept_text(KernelContext* context, detail::Text* kept, const char* data,
                       std::size_t size) noexcept;

}  // namespace weir::helpers
