#pragma once

#include <optional>

#include "base/memory/arena.hpp"
#include "schema/row_layout.hpp"

namespace weir {

/// Gives rows the columns of changed code. A column keeps its values if it has the same name, and a type that
/// they widen to. Any other takes its DEFAULT, else NULL. It is slow, and checks no constraint.
class RowConverter {
 public:
  /// With `Any`, a value goes to any other type whose text it can be read as.
  enum class Types { Wider, Any };
  RowConverter(const Schema& from, const Schema& to, Types types = Types::Wider);

  static bool is_needed(const Schema& from, const Schema& to);
  /// Those of `from` whose values go nowhere.
  std::vector<std::string> lost_columns() const;
  const RowLayout& layout() const { return to_; }

  /// The new row and its bytes are in `arena`. A value that its new type cannot hold is NULL there.
  std::byte* convert(const std::byte* row, Arena& arena);
  /// The name of a column that had such a value in the latest row.
  const std::optional<std::string>& unfit_column() const { return unfit_column_; }

 private:
  RowLayout from_;
  RowLayout to_;
  std::vector<std::optional<std::size_t>> sources_;
  std::optional<std::string> unfit_column_;
};

}  // namespace weir
