#pragma once

#include "base/arena.hpp"
#include "schema/row_layout.hpp"
#include "weir/detail/members.hpp"

namespace weir::detail {

enum class StructUse { Push, Subscribe };

struct StructMatch {
  /// The members that are columns themselves, and not inside one.
  std::vector<Place> columns = {};
  bool may_break_constraints = false;
  /// Where pushed lists are put together. Null if there are none.
  std::shared_ptr<Arena> lists = {};
};

/// Gives each spot the place of its column. Throws one Error that lists every mismatch.
StructMatch match_struct(Shape shape, const RowLayout& layout, std::string_view owner, StructUse use);

/// The member at that spot, as in `legs[].price`.
std::string path_of_spot(std::span<const MemberInfo> members, std::size_t spot);

}  // namespace weir::detail
