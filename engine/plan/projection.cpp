#include "plan/projection.hpp"

#include "schema/row_layout.hpp"

namespace weir::plan {

std::optional<std::vector<std::size_t>> picked_parts(const Expr& value, const Edge& input) {
  if (value->is_call(Function::MakeTuple)) {
    std::vector<std::size_t> parts{kGrouping};
    for (const Expr& member : value->arguments) {
      const auto picked = picked_parts(member, input);
      if (!picked) return std::nullopt;
      parts.insert(parts.end(), picked->begin(), picked->end());
    }
    return parts;
  }
  const auto part = part_read(value, Expression::Kind::Input, input.schema);
  if (!part) return std::nullopt;
  const auto picks = std::span(input.picks).subspan(*part, value->type.parts());
  return std::vector(picks.begin(), picks.end());
}

}  // namespace weir::plan
