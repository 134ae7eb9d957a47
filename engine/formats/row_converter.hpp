// Converts rows from an old schema to a new one, after a project's code has changed.
#pragma once

#include <optional>

#include "base/memory/arena.hpp"
#include "schema/row_layout.hpp"

namespace weir {

/// A column keeps its values if the new schema has a column of the same name, with a type that they widen to.
/// Any other new column gets its DEFAULT, else NULL. Conversion is slow, and checks no constraint.
class RowConverter {
 public:
  /// With `Any`, a value also converts to a type that is not wider, if its text parses as that type.
  enum class Types { Wider, Any };
  RowConverter(const Schema& from, const Schema& to, Types types = Types::Wider);

  static bool is_needed(const Schema& from, const Schema& to);
  /// The names of the columns of `from` whose values are dropped.
  std::vector<std::string> lost_columns() const;
  const RowLayout& layout() const { return to_; }

  /// The new row and its strings are allocated in `arena`. A value that its new type cannot hold becomes
  /// NULL.
  std::byte* convert(const std::byte* row, Arena& arena);
  /// The name of a column whose value did not fit its new type in the latest `convert`, if there was one.
  const std::optional<std::string>& unfit_column() const { return unfit_column_; }

 private:
  RowLayout from_;
  RowLayout to_;
  std::vector<std::optional<std::size_t>> sources_;
  std::optional<std::string> unfit_column_;
};

}  // namespace weir
