#include "plan/query/unnesting.hpp"

#include <algorithm>

#include "plan/expressions/wall_times.hpp"
#include "plan/graph_builder.hpp"

namespace weir::plan {

std::optional<Node> split_unnest(Node& node, const Location& where) {
  using Kind = Expression::Kind;
  if (std::ranges::none_of(node.outputs, [](const Expr& output) { return output->contains(Kind::Unnest); }))
    return std::nullopt;

  std::vector<Expr> needed;
  Unnest unnest;
  const std::function<Expr(const Expr&)> over_columns = [&](const Expr& part) -> Expr {
    if (part->kind == Kind::Literal || part->kind == Kind::Call) return nullptr;
    const Field field = filled_with({part}, {.name = "", .type = part->type, .where = declaration_of(part)});
    if (part->kind != Kind::Unnest) return supplied(part->where, Kind::Input, intern(needed, part), field);
    const std::size_t list = intern(unnest.lists, rewritten(part->arguments.front(), over_columns));
    return supplied(part->where, Kind::Result, list, field);
  };
  Node second{.operation = Select{}, .schema = node.schema};
  for (const Expr& output : node.outputs) second.outputs.push_back(rewritten(output, over_columns));
  second.operation = std::move(unnest);
  set_intermediate_outputs(node, needed, where);
  return second;
}

}  // namespace weir::plan
