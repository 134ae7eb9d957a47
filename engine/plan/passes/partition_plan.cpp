#include "plan/passes/partition_plan.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "plan/passes/key_lineage.hpp"

namespace weir::plan {
namespace {

using Origin = KeyLineage::Origin;

constexpr std::string_view kDownstreamHint =
    "publish the rows that it reads, and move it to a second project downstream, with another partition_by "
    "or with partitions = 1";

KeyLineage::Rows rows_with(Origin origin, const Schema& schema,
                           const std::optional<std::size_t>& key_column) {
  KeyLineage::Rows rows{origin, std::vector<bool>(count_parts(schema))};
  if (key_column) rows.holds_key[count_parts(schema, *key_column)] = true;
  return rows;
}

class PartitionPlanner {
 public:
  PartitionPlanner(const Plan& plan, const Partitioning& partitioning)
      : plan_(plan), column_(*partitioning.column), is_broadcast_(plan.inputs.size()) {
    for (const auto& [name, where] : partitioning.broadcast)
      is_broadcast_[plan.input_of(plan.stream_at(name, where), where)] = true;
    result_.key_columns.resize(plan.inputs.size());
  }

  PartitionPlan find() {
    for (InputId input = 0; input < plan_.inputs.size(); ++input) add_external_input(input);
    external_inputs_[errors_external_input()] =
        rows_with(Origin::Keyed, plan_.nodes[errors_external_input()].schema, {});
    diagnostics_.throw_if_errors();
    // A table's rejects are routed as the table is, and only a first analysis can tell how that is.
    route_tables(KeyLineage(plan_, external_inputs_));
    const KeyLineage lineage(plan_, external_inputs_);
    for (NodeId id = 0; id < plan_.nodes.size(); ++id) {
      result_.is_shared.push_back(lineage.origin_of(id) != Origin::Keyed);
      check(lineage, plan_.nodes[id], !result_.is_shared.back());
    }
    diagnostics_.throw_if_errors();
    return std::move(result_);
  }

 private:
  NodeId errors_external_input() const {
    return plan_.nodes[plan_.streams[plan_.stream_at("ERRORS", {})].node].inputs.front().from;
  }

  std::optional<TableId> table_of(InputId input) const {
    const auto table = std::ranges::find(plan_.tables, plan_.inputs[input].stream, &Table::stream);
    return table == plan_.tables.end() ? std::nullopt : std::optional<TableId>(table - plan_.tables.begin());
  }

  /// Whether a statement inserts into the table. One TableInsert always exists, to load rows from outside.
  bool has_inserts(TableId table) const {
    const auto inserts = [&](const Edge& writer) { return plan_.nodes[writer.from].is<TableInsert>(); };
    return std::ranges::count_if(plan_.nodes[plan_.contents_of(table)].inputs, inserts) > 1;
  }

  void route(InputId id, Origin origin, const std::optional<std::size_t>& key_column) {
    const Input& input = plan_.inputs[id];
    const Schema& columns = plan_.schema_of(input.stream);
    const Schema& rejects = plan_.nodes[input.rejects].schema;
    if (key_column)
      result_.key_columns[id] = find_field(plan_.stored_schema_of(input.stream), columns[*key_column].name);
    external_inputs_[input.rows] = rows_with(origin, columns, key_column);
    external_inputs_[input.rejects] = rows_with(
        origin, rejects, key_column ? find_field(rejects, columns[*key_column].name) : std::nullopt);
  }

  void add_external_input(InputId input) {
    if (is_broadcast_[input]) return route(input, Origin::Broadcast, {});
    const std::optional<TableId> table = table_of(input);
    if (table && has_inserts(*table)) return;
    const Schema& columns = plan_.schema_of(plan_.inputs[input].stream);
    const std::string& name = plan_.streams[plan_.inputs[input].stream].path;
    const std::optional<std::size_t> column = find_field(columns, column_.text);
    if (!column || (table && !columns[*column].is_key)) {
      return diagnostics_.error(
          column_.where,
          fmt::format("{} has no {} '{}'", name, table ? "key column" : "column", column_.text),
          fmt::format("if every partition is to have all its rows, add \"{}\" to broadcast", name));
    }
    if (!find_field(plan_.stored_schema_of(plan_.inputs[input].stream), column_.text))
      diagnostics_.error(
          column_.where,
          fmt::format("a project cannot be partitioned by '{}', which {} computes", column_.text, name),
          "rows are routed before their columns are computed, so name a stored column");
    check_type(columns[*column], name);
    route(input, Origin::Keyed, column);
  }

  // A partition key's type must give equal keys equal bytes, and be the same in all inputs.
  void check_type(const Field& key, const std::string& owner) {
    if (key.type == Type::Double || key.type == Type::Tuple || key.type == Type::List)
      diagnostics_.error(column_.where,
                         fmt::format("a project cannot be partitioned by a {}", key.type.name()));
    if (first_key_ == nullptr) first_key_ = &key;
    if (key.type != first_key_->type)
      diagnostics_.error(column_.where,
                         fmt::format("'{}' is {} in {}, but {} in another input", column_.text,
                                     type_and_location(key), owner, type_and_location(*first_key_)));
  }

  void route_tables(const KeyLineage& lineage) {
    for (InputId input = 0; input < plan_.inputs.size(); ++input) {
      if (external_inputs_.contains(plan_.inputs[input].rows)) continue;
      const TableId table = *table_of(input);
      const bool is_keyed = lineage.origin_of_table(table) == Origin::Keyed;
      route(input, is_keyed ? Origin::Keyed : Origin::Broadcast,
            is_keyed ? lineage.key_column_of(table) : std::nullopt);
    }
  }

  void refuse(const Node& node, std::string_view fault, std::string_view hint = kDownstreamHint) {
    diagnostics_.error(
        node.statement,
        fmt::format("{} {}, and the project is partitioned by {}", node.target, fault, column_.text), hint);
  }

  void check(const KeyLineage& lineage, const Node& node, bool is_keyed) {
    if (const auto* contents = node.as<TableContents>()) return check_table(lineage, node, contents->table);
    if (!is_keyed) return;
    const auto check_keys = [&](const std::vector<Expr>& keys) {
      if (!lineage.has_key(node, keys))
        refuse(node, fmt::format("keeps state that is not keyed by {}", column_.text));
    };
    node.match([&](AnyOf<Group, RowPattern, TableGroups>) { check_keys(*keys_of(node)); },
               [&](const Over& over) {
                 for (const Frame& frame : over.frames) check_keys(frame.keys);
               },
               [&](const TopN&) { refuse(node, "sorts the rows of all keys"); },
               [&](const NativeInstance&) { refuse(node, "is a native module, whose state may mix keys"); },
               [&](const Union&) {
                 if (!is_of_faults(node) && has_broadcast_input(lineage, node))
                   refuse(node, "has both rows of one partition and rows that every partition makes");
               },
               [&](AnyOf<AsOfJoin, IntervalJoin>) { check_join(lineage, node, *stream_join_of(node)); },
               [&](AnyOf<TableJoin, TableUpdate>) { check_lookup(lineage, node, *lookup_of(node)); },
               [](AnyOf<ExternalInput, ConstraintGuard, Select, Delay, DelayIntake, Ticks, Unnest,
                        TableInsert, TableContents, TableChanges, TableRows, NativeOutput>) {});
  }

  bool is_of_faults(const Node& node) const {
    return std::ranges::any_of(
        node.inputs, [&](const Edge& writer) { return plan_.nodes[writer.from].is<ConstraintGuard>(); });
  }

  static bool has_broadcast_input(const KeyLineage& lineage, const Node& node) {
    return std::ranges::any_of(
        node.inputs, [&](const Edge& input) { return lineage.origin_of(input.from) == Origin::Broadcast; });
  }

  void check_table(const KeyLineage& lineage, const Node& contents, TableId table) {
    const bool is_keyed = lineage.origin_of_table(table) == Origin::Keyed;
    if (!is_keyed || lineage.key_column_of(table)) return;
    refuse(contents, fmt::format("is a table whose rows are not all keyed by {}", column_.text),
           "a table is either filled by broadcast rows alone, or has the partition key in its key; any other "
           "belongs in a second project downstream");
  }

  // A broadcast row on the left finds its matches in the one partition that has its key.
  void check_join(const KeyLineage& lineage, const Node& node, const StreamJoin& join) {
    if (lineage.origin_of(node.inputs.back().from) != Origin::Keyed) return;
    const bool is_left_keyed = lineage.origin_of(node.inputs.front().from) == Origin::Keyed;
    for (std::size_t i = 0; i < join.left_keys.size(); ++i) {
      if (lineage.is_right_key(node, join.right_keys[i]) &&
          (is_left_keyed ? lineage.is_key(node, join.left_keys[i]) : !join.keeps_unmatched))
        return;
    }
    refuse(node, "may join the rows of different partitions");
  }

  void check_lookup(const KeyLineage& lineage, const Node& node, const TableLookup& lookup) {
    const Table& table = plan_.tables[lookup.table];
    const auto* join = node.as<TableJoin>();
    if (lineage.origin_of_table(lookup.table) != Origin::Keyed) {
      if (join == nullptr) refuse(node, "would change in only one partition, as all have a copy");
      return;
    }
    const std::optional<std::size_t> key_column = lineage.key_column_of(lookup.table);
    if (!key_column) return;
    const bool is_row_keyed = lineage.origin_of(node.inputs.front().from) == Origin::Keyed;
    if (!is_row_keyed && (join == nullptr || !join->keeps_unmatched)) return;
    for (std::size_t i = 0; i < lookup.values.size(); ++i) {
      if (column_sought(plan_, lookup, i) == key_column && lineage.is_key(node, lookup.values[i])) return;
    }
    refuse(node, fmt::format("may look for rows of {} that another partition has", table.name));
  }

  const Plan& plan_;
  const ast::Name& column_;
  std::vector<bool> is_broadcast_;
  const Field* first_key_ = nullptr;
  std::map<NodeId, KeyLineage::Rows> external_inputs_;
  PartitionPlan result_;
  Diagnostics diagnostics_;
};

}  // namespace

PartitionPlan plan_partitions(const Plan& plan, const Partitioning& partitioning) {
  for (const Table& table : plan.tables) {
    if (table.store.text != kMemoryStore)
      fail_at(table.store.where,
              "a partitioned project cannot use a shared store, as its log could not be run again",
              "keep the table in memory, and broadcast its rows");
  }
  if (plan.connections) {
    fail_at(plan.nodes[plan.inputs[*plan.connections].rows].statement,
            "a partitioned project cannot read CONNECTIONS, as each of its daemons has links of its own");
  }
  if (partitioning.column) return PartitionPlanner(plan, partitioning).find();
  return {std::vector<std::optional<std::size_t>>(plan.inputs.size()), std::vector<bool>(plan.nodes.size())};
}

}  // namespace weir::plan
