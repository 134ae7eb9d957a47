// Copies rows from one layout into another, by a column mapping that is computed once.
#pragma once

#include <optional>
#include <vector>

#include "base/memory/arena.hpp"
#include "schema/row_layout.hpp"

namespace weir {

class RowMapper {
 public:
  /// `sources` has, for each column of `to`, the index of a column of `from` with the same type. A column
  /// with no source is NULL or, if it is NOT NULL, takes its DEFAULT.
  RowMapper(const RowLayout& from, RowLayout to, const std::vector<std::optional<std::size_t>>& sources);

  RowMapper(const RowMapper&) = delete;
  RowMapper& operator=(const RowMapper&) = delete;

  /// Returns the mapped row. It and its strings are allocated in `arena`.
  std::byte* map(const std::byte* row, Arena& arena) const;

 private:
  struct Move {
    Place from;
    Place to;
    std::uint32_t width;
  };

  void add_moves(const Column& from, const Column& to);

  RowLayout to_;
  std::vector<std::byte> unmapped_row_;
  std::vector<Move> moves_;
};

/// The `sources` that map each of `count` columns to itself.
std::vector<std::optional<std::size_t>> same_columns(std::size_t count);

}  // namespace weir
