#pragma once

#include "base/memory/arena.hpp"
#include "schema/row_layout.hpp"
#include "weir/detail/members.hpp"

namespace weir::detail {

enum class StructUse { Push, PushFromAnyThread, Subscribe };

struct StructMatch {
  /// The members that are columns themselves, and not inside one.
  std::vector<Place> columns = {};
  bool may_break_constraints = false;
  /// Where pushed lists are put together. Null if there are none.
  std::shared_ptr<Arena> lists = {};

  ConstraintCheck constraint_check() const {
    return may_break_constraints ? ConstraintCheck::Required : ConstraintCheck::Skip;
  }
  /// A row that the struct's members can be written to, with the defaults of the other columns.
  void write_blank_row(const RowLayout& layout, std::byte* row) const;
};

/// Where the calling thread puts lists together under PushFromAnyThread.
Arena& lists_of_this_thread();

/// Gives each spot the place of its column. Throws one Error that lists every mismatch.
StructMatch match_struct(Shape shape, const RowLayout& layout, std::string_view owner, StructUse use);

/// The same for one value. `kind` is what messages call the column.
StructMatch match_value(Shape shape, const Column& column, std::string_view kind);

Type type_of(const MemberInfo& member);
Schema schema_of(std::span<const MemberInfo> members);

/// The member at that spot, as in `legs[].price`.
std::string path_of_spot(std::span<const MemberInfo> members, std::size_t spot);
std::string null_member_message(Shape shape, const Place& null);

}  // namespace weir::detail
