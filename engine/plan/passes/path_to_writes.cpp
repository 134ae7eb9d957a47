#include "plan/passes/path_to_writes.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include "base/text.hpp"

namespace weir::plan {
namespace {

// A join with a path to writes runs the joins on that path recursively, so this limit bounds the stack.
constexpr std::size_t kMaxNestedJoins = 500;

std::optional<TableId> table_written_by(const Node& node) {
  return node.match(
      [](const TableInsert& insert) { return std::optional(insert.table); },
      [](const TableUpdate& update) { return std::optional(update.lookup.table); },
      [](AnyOf<ExternalInput, Union, ConstraintGuard, Select, Group, TopN, Over, AsOfJoin, IntervalJoin,
               Delay, DelayIntake, Ticks, RowPattern, Unnest, TableJoin, TableContents, TableChanges,
               TableRows, TableGroups, NativeInstance, NativeOutput>) { return std::optional<TableId>(); });
}

/// Collects the nodes downstream of a table join that must run before it takes another row, and the nodes
/// that those depend on.
class PathToWrites {
 public:
  PathToWrites(const Plan& plan, NodeId join)
      : plan_(plan), join_(join), is_downstream_(plan.nodes.size()), is_on_path_(plan.nodes.size()) {
    is_downstream_[join] = true;
    for (NodeId id = join + 1; id < plan.nodes.size(); ++id) {
      is_downstream_[id] = std::ranges::any_of(plan.nodes[id].inputs,
                                               [&](const Edge& edge) { return is_downstream_[edge.from]; });
    }
  }

  /// Adds the downstream writes to the join's own table. Returns whether there are any.
  bool add_own_writes() {
    bool has_any = false;
    const TableId table = plan_.nodes[join_].as<TableJoin>()->lookup.table;
    for (const Edge& writer : plan_.nodes[plan_.contents_of(table)].inputs)
      has_any |= is_downstream_[writer.from] && add(writer.from);
    return has_any;
  }

  /// Returns whether the node was newly added to the path.
  bool add(NodeId id) {
    if (id <= join_ || is_on_path_[id] || plan_.nodes[id].as<ExternalInput>() != nullptr) return false;
    is_on_path_[id] = true;
    return true;
  }

  /// Returns the path in run order, extended with every node that the nodes on it must not overtake.
  std::vector<NodeId> nodes() {
    for (bool has_grown = true; has_grown;) {
      add_predecessors();
      has_grown = add_paths_of_joins();
    }
    std::vector<NodeId> path;
    for (NodeId id = join_ + 1; id < plan_.nodes.size(); ++id) {
      if (is_on_path_[id]) path.push_back(id);
    }
    return path;
  }

 private:
  // Adds what must run before the nodes on the path: their inputs, and conflicting uses of the same tables,
  // as a table's readers and writers keep their run order.
  void add_predecessors() {
    std::set<TableId> read_later;
    std::set<TableId> written_later;
    for (NodeId id = plan_.nodes.size() - 1; id > join_; --id) {
      const Node& node = plan_.nodes[id];
      if (const auto table = table_written_by(node)) {
        if (read_later.contains(*table) || written_later.contains(*table)) add(id);
        if (is_on_path_[id]) written_later.insert(*table);
      } else if (const auto* join = node.as<TableJoin>()) {
        if (written_later.contains(join->lookup.table)) add(id);
        if (is_on_path_[id]) read_later.insert(join->lookup.table);
      }
      if (is_on_path_[id]) add_inputs(id);
    }
  }

  // Adds the nodes that feed node `id` to the path. A join's other side must be up to date, so it is added. A
  // stream's later writers are not, and keep their turns.
  void add_inputs(NodeId id) {
    const Node& node = plan_.nodes[id];
    NodeId last = id;
    if (node.as<Union>() != nullptr && is_downstream_[id]) {
      last = join_;
      for (const Edge& input : node.inputs) {
        if (is_downstream_[input.from]) last = std::max(last, input.from);
      }
    }
    for (const Edge& input : node.inputs) {
      if (input.from <= last) add(input.from);
    }
  }

  bool add_paths_of_joins() {
    bool has_grown = false;
    for (NodeId id = join_ + 1; id < plan_.nodes.size(); ++id) {
      const auto* join = plan_.nodes[id].as<TableJoin>();
      if (join == nullptr || !is_on_path_[id]) continue;
      for (const NodeId later : join->path_to_writes) has_grown |= add(later);
    }
    return has_grown;
  }

  const Plan& plan_;
  NodeId join_;
  std::vector<bool> is_downstream_;
  std::vector<bool> is_on_path_;
};

std::vector<NodeId> joins_of_same_stream(const Plan& plan, NodeId join, std::vector<NodeId> path) {
  std::erase_if(path, [&](NodeId id) {
    return plan.nodes[id].as<TableJoin>() == nullptr ||
           plan.nodes[id].inputs.front().from != plan.nodes[join].inputs.front().from;
  });
  return path;
}

}  // namespace

void find_paths_to_writes(Plan& plan, Diagnostics& diagnostics) {
  std::vector<std::size_t> nesting(plan.nodes.size());
  // Maps a node to the table join that reads it, if that join or a later one of the same FROM leads to
  // writes.
  std::map<NodeId, NodeId> next_join;
  for (NodeId id = plan.nodes.size(); id-- > 0;) {
    auto* join = std::get_if<TableJoin>(&plan.nodes[id].operation);
    if (join == nullptr) continue;
    PathToWrites path(plan, id);
    const bool has_own_writes = path.add_own_writes();
    if (!has_own_writes && !next_join.contains(id)) continue;
    for (auto next = next_join.find(id); next != next_join.end(); next = next_join.find(next->second))
      path.add(next->second);
    next_join[plan.nodes[id].inputs.front().from] = id;

    std::vector<NodeId> nodes = path.nodes();
    join->lockstep_joins = joins_of_same_stream(plan, id, nodes);
    if (!has_own_writes && join->lockstep_joins.empty()) continue;
    join->path_to_writes = std::move(nodes);
    for (const NodeId later : join->path_to_writes) nesting[id] = std::max(nesting[id], nesting[later] + 1);
    if (nesting[id] <= kMaxNestedJoins) continue;
    return diagnostics.error(
        plan.nodes[id].statement,
        fmt::format("too many joins lie between this one and the writes to their tables: the limit is {}",
                    kMaxNestedJoins));
  }
}

}  // namespace weir::plan
