#pragma once

#include <optional>
#include <vector>

#include "base/memory/arena.hpp"
#include "schema/row_layout.hpp"

namespace weir {

/// Copies rows from one layout into another, by a mapping that is worked out once.
class RowMapper {
 public:
  /// `sources` gives, for each column of `to`, one of `from` with the same type. A column with none is
  /// NULL or, if it is NOT NULL, takes its DEFAULT.
  RowMapper(const RowLayout& from, RowLayout to, const std::vector<std::optional<std::size_t>>& sources);

  RowMapper(const RowMapper&) = delete;
  RowMapper& operator=(const RowMapper&) = delete;

  /// The new row and its strings are in `arena`.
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
