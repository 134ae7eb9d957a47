#include "api/struct_match.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"
#include "weir/error.hpp"

namespace weir::detail {

void match_struct(Shape shape, const RowLayout& layout, std::string_view stream, StructUse use) {
  const Schema schema = layout.schema();
  std::vector<std::string> mismatches;
  for (std::size_t i = 0; i < shape.members.size(); ++i) {
    const MemberInfo& member = shape.members[i];
    const auto column = find_field(schema, member.name);
    if (!column) {
      const auto near = near_miss(member.name, field_names(schema));
      mismatches.push_back(fmt::format("member '{}' has no column{}", member.name,
                                       near ? fmt::format(", though there is '{}'", *near) : ""));
    } else if (const std::string type = schema[*column].type.name(); type != member.type) {
      mismatches.push_back(
          fmt::format("member '{}' is {}, but its column is {}", member.name, member.type, type));
    } else {
      shape.places[i] = layout[*column].place;
    }
  }
  for (const Field& field : schema) {
    if (use == StructUse::Push && !field.is_optional() &&
        std::ranges::find(shape.members, field.name, &MemberInfo::name) == shape.members.end())
      mismatches.push_back(fmt::format("column '{}' cannot be NULL, and has no member", field.name));
  }
  if (mismatches.empty()) return;
  throw Error(
      fmt::format("the struct does not fit the stream {}:\n    {}", stream, joined(mismatches, "\n    ")));
}

}  // namespace weir::detail
