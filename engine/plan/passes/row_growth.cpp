#include "plan/passes/row_growth.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"

namespace weir::plan {
namespace {

constexpr std::size_t kMaxCopiesOfRow = 10'000'000;

/// Returns how many rows the node is certain to emit for each row that it receives.
std::size_t rows_for_each(const Node& node) {
  if (node.condition) return 0;
  return node.match(
      [](AnyOf<Union, Select, Delay, DelayIntake>) { return std::size_t{1}; },
      [](const Unnest& unnest) {
        std::size_t longest = 0;
        for (const Expr& list : unnest.lists) {
          if (list->is_call(Function::MakeList)) longest = std::max(longest, list->arguments.size());
        }
        return longest;
      },
      [](AnyOf<ExternalInput, ConstraintGuard, Group, TopN, Over, AsOfJoin, IntervalJoin, Ticks, RowPattern,
               TableJoin, TableInsert, TableUpdate, TableContents, TableChanges, TableRows, TableGroups,
               NativeInstance, NativeOutput>) { return std::size_t{0}; });
}

}  // namespace

// Visits the nodes in topological order, counting each DELAY as an edge, so a cycle is never entered.
void refuse_multiplied_rows(const Plan& plan, Diagnostics& diagnostics) {
  std::map<std::size_t, NodeId> intakes;
  for (NodeId id = 0; id < plan.nodes.size(); ++id) {
    if (const auto* intake = plan.nodes[id].as<DelayIntake>()) intakes[intake->id] = id;
  }
  std::vector<std::vector<NodeId>> readers(plan.nodes.size());
  std::vector<std::size_t> uncounted_sources(plan.nodes.size());
  std::vector<NodeId> ready;
  for (NodeId id = 0; id < plan.nodes.size(); ++id) {
    const Node& node = plan.nodes[id];
    const auto link = [&](NodeId source) {
      readers[source].push_back(id);
      ++uncounted_sources[id];
    };
    if (const auto* delay = node.as<Delay>()) link(intakes.at(delay->id));
    for (std::size_t i = 0; i < node.inputs.size() && rows_for_each(node) != 0; ++i)
      link(node.inputs[i].from);
    if (uncounted_sources[id] == 0) ready.push_back(id);
  }

  std::vector<std::size_t> rows_taken(plan.nodes.size());
  while (!ready.empty()) {
    const NodeId id = ready.back();
    ready.pop_back();
    const std::size_t copies = std::max<std::size_t>(rows_taken[id] * rows_for_each(plan.nodes[id]), 1);
    if (copies > kMaxCopiesOfRow) {
      return diagnostics.error(
          plan.nodes[id].statement,
          fmt::format("each row is multiplied too often on its way here: the limit is {} copies",
                      with_thousands(kMaxCopiesOfRow)),
          "a UNION ALL that reads the same rows twice doubles them");
    }
    for (const NodeId reader : readers[id]) {
      rows_taken[reader] += copies;
      if (--uncounted_sources[reader] == 0) ready.push_back(reader);
    }
  }
}

}  // namespace weir::plan
