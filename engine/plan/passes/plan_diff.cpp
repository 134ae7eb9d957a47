#include "plan/passes/plan_diff.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include <fmt/core.h>

#include "base/hash.hpp"
#include "plan/passes/dataflow.hpp"
#include "plan/passes/fingerprint.hpp"
#include "plan/passes/id_columns.hpp"

namespace weir::plan {
namespace {

/// Hashes the constants of the node's aggregates: a quantile's fraction, or how many of a list's elements are
/// read.
std::uint64_t parameters_of(const Node& node) {
  Fingerprint hash;
  const auto add = [&](const std::vector<Aggregate>& aggregates) {
    for (const Aggregate& aggregate : aggregates) {
      if (const auto* fraction = std::get_if<double>(&aggregate.parameter))
        hash.add(std::bit_cast<std::uint64_t>(*fraction));
      if (const auto* elements = std::get_if<std::int64_t>(&aggregate.parameter)) hash.add(*elements);
    }
  };
  if (const auto* group = node.as<Group>()) add(group->aggregates);
  if (const auto* groups = node.as<TableGroups>()) add(groups->group.aggregates);
  if (const auto* over = node.as<Over>()) std::ranges::for_each(over->frames, add, &Frame::aggregates);
  if (const auto* pattern = node.as<RowPattern>()) {
    for (const PatternScope* scope : {&pattern->definitions, &pattern->measures})
      std::ranges::for_each(scope->totals, add, &PatternTotals::aggregates);
  }
  return hash.value();
}

/// Hashes everything else that decides which rows the node emits, given the rows of its sources.
std::uint64_t own_behavior(const Plan& plan, const Node& node,
                           const std::optional<std::size_t>& time_column) {
  Fingerprint hash;
  const auto add = [&](const std::vector<Expr>& expressions) {
    for (const Expr& expression : expressions) hash.add(expression ? expression->fingerprint : 0);
    hash.add(expressions.size());
  };
  hash.add(fingerprint_of(node)).add(fingerprint_of(node.schema)).add(time_column ? *time_column + 1 : 0);
  add({node.condition});
  add(node.outputs);
  for (const Edge& edge : node.inputs) {
    for (const std::size_t pick : edge.picks) hash.add(pick);
  }
  if (const auto table = node.table()) hash.add(plan.tables[*table].name);
  node.match(
      [&](const AsOfJoin& join) {
        add(join.left_keys);
        add({join.left_condition});
        hash.add(join.keeps_unmatched ? 1 : 0).add(join.is_strict ? 1 : 0);
      },
      [&](const Unnest& unnest) {
        add(unnest.lists);
        hash.add(unnest.keeps_unmatched ? 1 : 0);
      },
      [&](const TableJoin& join) {
        add({join.lookup.precondition, join.lookup.rest});
        add(join.lookup.values);
        const Table& table = plan.tables[join.lookup.table];
        if (join.lookup.index) add(table.indexes[*join.lookup.index]);
        hash.add(join.keeps_unmatched ? 1 : 0);
        hash.add(join.takes_one_match ? 1 : 0);
      },
      [&](const Over& over) {
        for (const auto [frame, aggregate] : over.results) hash.add(frame).add(aggregate);
      },
      [&](const ExternalInput& input) {
        if (input.of == ExternalInput::Of::Errors) return;
        const auto owner = std::ranges::find_if(plan.inputs, [&](const Input& each) {
          return plan.nodes[input.of == ExternalInput::Of::Rows ? each.rows : each.rejects].target ==
                 node.target;
        });
        if (owner == plan.inputs.end()) return;
        const std::span computed(plan.streams[owner->stream].computed);
        hash.add(with_computed(0, computed.first(std::min(computed.size(), node.schema.size()))));
      },
      [&](const ConstraintGuard& guard) { hash.add(with_computed(0, guard.computed)); },
      [](AnyOf<Union, Select, Group, TopN, IntervalJoin, Delay, DelayIntake, Ticks, RowPattern, TableInsert,
               TableUpdate, TableContents, TableChanges, TableRows, TableGroups, NativeInstance,
               NativeOutput>) {});
  return hash.value();
}

/// Names a plan's nodes in a way that does not depend on their indexes, so that two plans can be matched.
class NamedNodes {
 public:
  /// With ByMeaning, the writers of one stream are told apart by what they compute, and not by their order.
  enum class Naming { ByMeaning, ByOrder };

  NamedNodes(const Plan& plan, Naming naming) : plan_(plan) {
    for (const Input& input : plan.inputs) time_columns_[input.rows] = input.time_column;
    std::map<std::string, std::size_t> counts;
    for (const Node& node : plan.nodes) {
      // A Delay's intake may come later, and have no name yet.
      const std::uint64_t meaning =
          naming == Naming::ByOrder || node.is<Union, Delay>() ? 0 : behavior_hash(names_.size());
      const std::string kind = fmt::format("{}#{}#{}", node.target, node.operation.index(), meaning);
      if (const auto* intake = node.as<DelayIntake>()) intakes_[intake->id] = names_.size();
      names_.push_back(fmt::format("{}#{}", kind, ++counts[kind]));
      ids_[names_.back()] = names_.size() - 1;
      if (node.frame_of_ids()) statements_with_ids_.insert(node.statement_number);
    }
  }

  const std::string& name_of(NodeId id) const { return names_[id]; }
  std::optional<NodeId> find(const std::string& name) const {
    return ids_.contains(name) ? std::optional(ids_.at(name)) : std::nullopt;
  }
  std::optional<std::size_t> time_column_of(NodeId id) const {
    return time_columns_.contains(id) ? time_columns_.at(id) : std::nullopt;
  }

  std::vector<NodeId> sources_of(NodeId id) const {
    const Node& node = plan_.nodes[id];
    if (node.follows_table()) return {};
    if (const auto* delay = node.as<Delay>()) return {intakes_.at(delay->id)};
    std::vector<NodeId> sources;
    for (const Edge& edge : node.inputs) sources.push_back(edge.from);
    return sources;
  }

  /// Whether `reader` gets its rows from another statement, which gives them ids.
  bool gives_ids(NodeId source, NodeId reader) const {
    const std::size_t statement = plan_.nodes[source].statement_number;
    return statements_with_ids_.contains(statement) &&
           (plan_.nodes[reader].statement_number != statement || plan_.nodes[reader].is<Union>());
  }

  std::uint64_t behavior_hash(NodeId id) const {
    Fingerprint hash;
    hash.add(own_behavior(plan_, plan_.nodes[id], time_column_of(id)));
    for (const NodeId source : sources_of(id)) hash.add(names_[source]);
    return hash.value();
  }

 private:
  const Plan& plan_;
  std::vector<std::string> names_;
  std::map<std::string, NodeId> ids_;
  std::map<std::size_t, NodeId> intakes_;
  std::map<NodeId, std::optional<std::size_t>> time_columns_;
  std::set<std::size_t> statements_with_ids_;
};

bool uses_one_of(const std::set<std::string>& tables, const Plan& plan, const Node& node) {
  const std::optional<TableId> table = node.table();
  return table && tables.contains(plan.tables[*table].name);
}

/// Unmatches all that depends on a node with no match. `dependents_of` is asked once for each.
void spread_changes(MatchedNodes& matches, const std::function<std::vector<NodeId>(NodeId)>& dependents_of) {
  std::vector<NodeId> changed;
  for (NodeId id = 0; id < matches.size(); ++id) {
    if (!matches[id]) changed.push_back(id);
  }
  while (!changed.empty()) {
    const NodeId id = changed.back();
    changed.pop_back();
    for (const NodeId other : dependents_of(id)) {
      if (std::exchange(matches[other], std::nullopt)) changed.push_back(other);
    }
  }
}

/// Unmatches what reads ERRORS, if a node that can put rows there is new, changed or gone.
void spread_through_errors(const Plan& before, const Plan& after, MatchedNodes& matches) {
  const NodeId errors = errors_node(after);
  const auto can_fail = [](const Node& node) { return !node.is<Union, ExternalInput>(); };
  const auto count = [&](const Plan& plan) {
    return std::ranges::count_if(std::span(plan.nodes).first(errors_node(plan)), can_fail);
  };
  bool has_changed = count(before) != count(after);
  for (NodeId id = 0; id < errors; ++id)
    has_changed = has_changed || (can_fail(after.nodes[id]) && !matches[id]);
  if (!has_changed) return;
  std::vector<std::vector<NodeId>> readers = readers_of_nodes(after);
  const std::vector<bool> gets_ids = nodes_that_get_ids(after);
  for (std::vector<NodeId>& own : readers)
    std::erase_if(own, [&](NodeId id) { return after.nodes[id].follows_table() || gets_ids[id]; });
  const std::vector<bool> is_reached = reached_from(readers, {errors});
  for (NodeId id = 0; id < matches.size(); ++id) {
    if (is_reached[id]) matches[id].reset();
  }
}

/// The node as it would be without the columns that it has after those of `old`.
Node without_new_columns(Node node, const Node& old) {
  const auto cut = [](auto& items, const auto& like) {
    if (items.size() > like.size()) items.erase(items.begin() + std::ssize(like), items.end());
  };
  cut(node.schema, old.schema);
  cut(node.outputs, old.outputs);
  for (std::size_t i = 0; i < std::min(node.inputs.size(), old.inputs.size()); ++i) {
    cut(node.inputs[i].schema, old.inputs[i].schema);
    cut(node.inputs[i].picks, old.inputs[i].picks);
  }
  return node;
}

}  // namespace

MatchedNodes unchanged_nodes(const Plan& before, const Plan& after,
                             const std::set<std::string>& changed_tables, DiffRule rule) {
  const NamedNodes old_nodes(before, NamedNodes::Naming::ByMeaning);
  const NamedNodes new_nodes(after, NamedNodes::Naming::ByMeaning);
  MatchedNodes same(after.nodes.size());
  std::vector<std::vector<NodeId>> readers(after.nodes.size());
  std::map<std::size_t, std::vector<NodeId>> statements;
  for (NodeId id = 0; id < after.nodes.size(); ++id) {
    const Node& node = after.nodes[id];
    for (const NodeId source : new_nodes.sources_of(id)) readers[source].push_back(id);
    statements[node.statement_number].push_back(id);
    const std::optional<NodeId> old = old_nodes.find(new_nodes.name_of(id));
    if (old && old_nodes.behavior_hash(*old) == new_nodes.behavior_hash(id) &&
        !uses_one_of(changed_tables, after, node) &&
        (rule == DiffRule::Release030 || parameters_of(before.nodes[*old]) == parameters_of(node)))
      same[id] = old;
  }
  spread_changes(same, [&](NodeId id) {
    std::vector<NodeId> dependents = std::exchange(statements[after.nodes[id].statement_number], {});
    dependents.insert(dependents.end(), readers[id].begin(), readers[id].end());
    return dependents;
  });
  if (rule == DiffRule::Current) spread_through_errors(before, after, same);
  return same;
}

MatchedNodes equivalent_nodes(const Plan& before, const Plan& after,
                              const std::set<std::string>& changed_tables) {
  const NamedNodes old_nodes(before, NamedNodes::Naming::ByOrder);
  const NamedNodes new_nodes(after, NamedNodes::Naming::ByOrder);
  const std::vector<bool> got_ids = nodes_that_get_ids(before);
  const std::vector<bool> gets_ids = nodes_that_get_ids(after);
  MatchedNodes same(after.nodes.size());
  std::vector<std::vector<NodeId>> readers(after.nodes.size());
  for (NodeId id = 0; id < after.nodes.size(); ++id) {
    const std::optional<NodeId> old = old_nodes.find(new_nodes.name_of(id));
    if (!old || uses_one_of(changed_tables, after, after.nodes[id]) ||
        parameters_of(before.nodes[*old]) != parameters_of(after.nodes[id]))
      continue;
    const auto is_same_source = [&](NodeId old_source, NodeId source) {
      if ((new_nodes.gives_ids(source, id) && old_nodes.gives_ids(old_source, *old)) ||
          (gets_ids[id] && got_ids[*old]))
        return before.nodes[old_source].target == after.nodes[source].target;
      readers[source].push_back(id);
      return old_nodes.name_of(old_source) == new_nodes.name_of(source);
    };
    if (std::ranges::equal(old_nodes.sources_of(*old), new_nodes.sources_of(id), is_same_source) &&
        own_behavior(before, before.nodes[*old], old_nodes.time_column_of(*old)) ==
            own_behavior(after, without_new_columns(after.nodes[id], before.nodes[*old]),
                         new_nodes.time_column_of(id)))
      same[id] = old;
  }
  spread_changes(same, [&](NodeId id) { return readers[id]; });
  spread_through_errors(before, after, same);
  return same;
}

}  // namespace weir::plan
