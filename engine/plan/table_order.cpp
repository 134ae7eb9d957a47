#include "plan/table_order.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"

namespace weir::plan {
namespace {

// One such join runs the next, so this bounds the stack.
constexpr std::size_t kMostNestedJoins = 500;

std::vector<NodeId> way_from(NodeId join, const Plan& plan, const Node& contents) {
  NodeId last = join;
  for (const Edge& writer : contents.inputs) last = std::max(last, writer.from);
  // Both are by the distance from the join.
  std::vector<bool> is_downstream(last - join + 1);
  std::vector<bool> is_needed(last - join + 1);
  const auto follows_join = [&](const Edge& edge) {
    return edge.from >= join && is_downstream[edge.from - join];
  };
  is_downstream[0] = true;
  for (NodeId id = join + 1; id <= last; ++id)
    is_downstream[id - join] = std::ranges::any_of(plan.nodes[id].inputs, follows_join);
  for (const Edge& writer : contents.inputs) {
    if (follows_join(writer)) is_needed[writer.from - join] = true;
  }

  std::vector<NodeId> way;
  for (NodeId id = last; id > join; --id) {
    const Node& node = plan.nodes[id];
    if (!is_needed[id - join] || node.as<Entrance>() != nullptr) continue;
    way.push_back(id);
    // The other side of a join must be up to date, but a stream's other writers keep their turns.
    const bool takes_all = node.as<Confluence>() == nullptr || !is_downstream[id - join];
    for (const Edge& input : node.inputs) {
      if (input.from > join && (takes_all || follows_join(input))) is_needed[input.from - join] = true;
    }
  }
  std::ranges::reverse(way);
  return way;
}

}  // namespace

void find_ways_to_writes(Plan& plan, Diagnostics& diagnostics) {
  std::vector<std::size_t> nesting(plan.nodes.size());
  for (NodeId id = plan.nodes.size(); id-- > 0;) {
    auto* join = std::get_if<TableJoin>(&plan.nodes[id].operation);
    if (join == nullptr) continue;
    join->way_to_writes = way_from(id, plan, plan.nodes[plan.contents_of(join->lookup.table)]);
    for (const NodeId later : join->way_to_writes) nesting[id] = std::max(nesting[id], nesting[later] + 1);
    if (nesting[id] <= kMostNestedJoins) continue;
    return diagnostics.error(
        plan.nodes[id].statement,
        fmt::format("too many joins lie between this one and the writes to their tables: the limit is {}",
                    kMostNestedJoins));
  }
}

}  // namespace weir::plan
