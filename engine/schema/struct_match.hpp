// Matches the members of a host program's C++ struct to the columns of a row layout.
#pragma once

#include "base/memory/arena.hpp"
#include "schema/row_layout.hpp"
#include "weir/detail/members.hpp"

namespace weir::detail {

enum class StructUse { Push, PushFromAnyThread, Subscribe };

/// The result of a successful match.
struct StructMatch {
  /// The places of the top-level columns that the struct has members for.
  std::vector<Place> columns = {};
  bool may_break_constraints = false;
  /// The arena in which pushed lists are packed. Null if there are no lists, and under PushFromAnyThread.
  std::shared_ptr<Arena> lists = {};

  ConstraintCheck constraint_check() const {
    return may_break_constraints ? ConstraintCheck::Required : ConstraintCheck::Skip;
  }
  /// Prepares a row that the struct's members can be written to. The other columns get their defaults.
  void write_blank_row(const RowLayout& layout, std::byte* row) const;
};

/// The arena in which the calling thread packs lists under PushFromAnyThread.
Arena& lists_of_this_thread();

/// Fills `shape` with the place of each member's column. Throws one Error that lists every mismatch.
StructMatch match_struct(StructShape shape, const RowLayout& layout, std::string_view owner, StructUse use);

/// Like `match_struct`, for a single value and column. `kind` is what messages call the column, such as
/// "field".
StructMatch match_value(StructShape shape, const Column& column, std::string_view kind);

Type type_of(const MemberInfo& member);
Schema schema_of(std::span<const MemberInfo> members);

/// The path of the member whose place has that index in StructShape::places, such as `legs[].price`.
std::string member_path(std::span<const MemberInfo> members, std::size_t index);
std::string null_member_message(StructShape shape, const Place& null);

}  // namespace weir::detail
