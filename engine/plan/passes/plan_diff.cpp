#include "plan/passes/plan_diff.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/hash.hpp"
#include "plan/passes/fingerprint.hpp"

namespace weir::plan {
namespace {

std::optional<TableId> table_of(const Node& node) {
  return std::visit(
      [](const auto& operation) -> std::optional<TableId> {
        if constexpr (requires { operation.table; }) return operation.table;
        if constexpr (requires { operation.lookup; }) return operation.lookup.table;
        return std::nullopt;
      },
      node.operation);
}

/// Names a plan's nodes in a way that does not depend on their indexes, so that two plans can be matched.
class NamedNodes {
 public:
  explicit NamedNodes(const Plan& plan) : plan_(plan) {
    for (const Input& input : plan.inputs)
      time_columns_[input.rows] = input.time_column ? *input.time_column + 1 : 0;
    std::map<std::string, std::size_t> counts;
    for (const Node& node : plan.nodes) {
      // The writers of one stream are told apart by what they compute. A Delay is not, since its intake may
      // come later and have no name yet.
      const std::uint64_t meaning = node.is<Union, Delay>() ? 0 : behavior_hash(names_.size());
      const std::string kind = fmt::format("{}#{}#{}", node.target, node.operation.index(), meaning);
      if (const auto* intake = node.as<DelayIntake>()) intakes_[intake->id] = names_.size();
      names_.push_back(fmt::format("{}#{}", kind, ++counts[kind]));
    }
  }

  const std::vector<std::string>& names() const { return names_; }

  std::vector<NodeId> sources_of(NodeId id) const {
    const Node& node = plan_.nodes[id];
    if (node.follows_table()) return {};
    if (const auto* delay = node.as<Delay>()) return {intakes_.at(delay->id)};
    std::vector<NodeId> sources;
    for (const Edge& edge : node.inputs) sources.push_back(edge.from);
    return sources;
  }

  /// Hashes everything that decides which rows the node emits, given the rows of its sources.
  std::uint64_t behavior_hash(NodeId id) const {
    const Node& node = plan_.nodes[id];
    Fingerprint hash;
    const auto add = [&](const std::vector<Expr>& expressions) {
      for (const Expr& expression : expressions) hash.add(expression ? expression->fingerprint : 0);
      hash.add(expressions.size());
    };
    hash.add(fingerprint_of(node)).add(fingerprint_of(node.schema));
    hash.add(time_columns_.contains(id) ? time_columns_.at(id) : 0);
    add({node.condition});
    add(node.outputs);
    for (const NodeId source : sources_of(id)) hash.add(names_[source]);
    for (const Edge& edge : node.inputs) {
      for (const std::size_t pick : edge.picks) hash.add(pick);
    }
    if (const auto table = table_of(node)) hash.add(plan_.tables[*table].name);
    node.match(
        [&](const AsOfJoin& join) {
          add(join.left_keys);
          hash.add(join.keeps_unmatched ? 1 : 0).add(join.is_strict ? 1 : 0);
        },
        [&](const Unnest& unnest) {
          add(unnest.lists);
          hash.add(unnest.keeps_unmatched ? 1 : 0);
        },
        [&](const TableJoin& join) {
          add({join.lookup.precondition, join.lookup.rest});
          add(join.lookup.values);
          const Table& table = plan_.tables[join.lookup.table];
          if (join.lookup.index) add(table.indexes[*join.lookup.index]);
          hash.add(join.keeps_unmatched ? 1 : 0);
        },
        [&](const TopN& top_n) {
          for (const SortOrder& order : top_n.order)
            hash.add(order.is_descending ? 1 : 0).add(order.has_nulls_first ? 1 : 0);
          hash.add(top_n.limit.value_or(-1)).add(top_n.offset);
        },
        [](AnyOf<ExternalInput, Union, ConstraintGuard, Select, Group, Over, IntervalJoin, Delay, DelayIntake,
                 Ticks, RowPattern, TableInsert, TableUpdate, TableContents, TableChanges, TableRows,
                 TableGroups, NativeInstance, NativeOutput>) {});
    return hash.value();
  }

 private:
  const Plan& plan_;
  std::vector<std::string> names_;
  std::map<std::size_t, NodeId> intakes_;
  std::map<NodeId, std::size_t> time_columns_;
};

}  // namespace

std::vector<std::optional<NodeId>> unchanged_nodes(const Plan& before, const Plan& after,
                                                   const std::set<std::string>& changed_tables) {
  const NamedNodes old_nodes(before);
  const NamedNodes new_nodes(after);
  std::map<std::string_view, NodeId> by_name;
  for (NodeId id = 0; id < before.nodes.size(); ++id) by_name[old_nodes.names()[id]] = id;

  std::vector<std::optional<NodeId>> same(after.nodes.size());
  std::vector<std::vector<NodeId>> readers(after.nodes.size());
  std::map<std::size_t, std::vector<NodeId>> statements;
  std::vector<NodeId> changed;
  for (NodeId id = 0; id < after.nodes.size(); ++id) {
    const Node& node = after.nodes[id];
    for (const NodeId source : new_nodes.sources_of(id)) readers[source].push_back(id);
    statements[node.statement_number].push_back(id);
    const auto old = by_name.find(new_nodes.names()[id]);
    const auto table = table_of(node);
    if (old != by_name.end() && old_nodes.behavior_hash(old->second) == new_nodes.behavior_hash(id) &&
        !(table && changed_tables.contains(after.tables[*table].name))) {
      same[id] = old->second;
    } else {
      changed.push_back(id);
    }
  }
  while (!changed.empty()) {
    const NodeId id = changed.back();
    changed.pop_back();
    const std::vector<NodeId> statement = std::exchange(statements[after.nodes[id].statement_number], {});
    for (const std::vector<NodeId>& others : {readers[id], statement}) {
      for (const NodeId other : others) {
        if (std::exchange(same[other], std::nullopt)) changed.push_back(other);
      }
    }
  }
  return same;
}

}  // namespace weir::plan
