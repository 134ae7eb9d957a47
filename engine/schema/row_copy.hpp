// A row that passes through an operator is borrowed. Code that keeps one copies it and its strings with these
// functions, into an Arena or a Pool.
#pragma once

#include <cstring>

#include "base/memory/pool.hpp"
#include "schema/row_layout.hpp"

namespace weir {

template <class Memory>
Text kept_text(Text text, Memory& memory) {
  if (text.size == 0) return {};
  return {static_cast<const char*>(std::memcpy(memory.allocate(text.size), text.data, text.size)), text.size};
}

inline void release_text(Text text, Pool& pool) {
  if (text.size != 0) pool.release(reinterpret_cast<std::byte*>(const_cast<char*>(text.data)), text.size);
}

/// Replaces the row's borrowed strings with copies.
template <class Memory>
[[gnu::always_inline]] inline void keep_strings(const RowLayout& layout, std::byte* row, Memory& memory) {
  for (const Place& place : layout.strings()) {
    if (!place.is_null(row)) place.store(row, kept_text(place.load<Text>(row), memory));
  }
}

inline void keep_values(const RowLayout& layout, std::span<const Value> values, std::byte* row, Pool& pool) {
  layout.write(row, values);
  keep_strings(layout, row, pool);
}

inline void release_strings(const RowLayout& layout, const std::byte* row, Pool& pool) {
  for (const Place& place : layout.strings()) {
    if (!place.is_null(row)) release_text(place.load<Text>(row), pool);
  }
}

/// The bytes that a copy of the row takes, with its strings.
inline std::size_t size_with_strings(const RowLayout& layout, const std::byte* row) {
  std::size_t size = layout.size();
  for (const Place& place : layout.strings()) size += place.is_null(row) ? 0 : place.load<Text>(row).size;
  return size;
}

/// Copies 8 bytes at a time: the row has just been written in small pieces, and wider loads would stall on
/// store forwarding.
inline void copy_words(std::byte* to, const std::byte* from, std::size_t size) {
  for (std::size_t at = 0; at < size; at += 8) {
    std::memcpy(to + at, from + at, 8);
    asm("" : "+r"(at));  // keeps the compiler from turning the loop into memcpy
  }
}

template <class Memory>
std::byte* kept_row(const RowLayout& layout, const std::byte* row, Memory& memory) {
  std::byte* copy = memory.allocate(layout.size());
  copy_words(copy, row, layout.size());
  keep_strings(layout, copy, memory);
  return copy;
}

/// Copies a row into the arena. Long strings and lists that are in the arena already are shared, or else each
/// row that a list is unnested into would have its own copy of the list.
inline const std::byte* copy_row_to_arena(const RowLayout& layout, const std::byte* row, Arena& arena) {
  constexpr std::size_t kWorthSharing = 256;
  std::byte* copy = arena.allocate(layout.size());
  copy_words(copy, row, layout.size());
  for (const Place& place : layout.strings()) {
    if (place.is_null(copy)) continue;
    const auto text = place.load<Text>(copy);
    if (text.size < kWorthSharing || !arena.contains(text.data)) place.store(copy, kept_text(text, arena));
  }
  return copy;
}

inline void release_row(const RowLayout& layout, std::byte* row, Pool& pool) {
  release_strings(layout, row, pool);
  pool.release(row, layout.size());
}

}  // namespace weir
