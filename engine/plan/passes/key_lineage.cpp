#include "plan/passes/key_lineage.hpp"

#include <algorithm>

#include "plan/expressions/nested_typing.hpp"
#include "schema/changes.hpp"
#include "schema/row_layout.hpp"

namespace weir::plan {

using Kind = Expression::Kind;

const TableLookup* lookup_of(const Node& node) {
  if (const auto* join = node.as<TableJoin>()) return &join->lookup;
  return node.is<TableUpdate>() ? &node.as<TableUpdate>()->lookup : nullptr;
}

std::optional<std::size_t> column_sought(const Plan& plan, const TableLookup& lookup, std::size_t value) {
  const Table& table = plan.tables[lookup.table];
  if (!lookup.index) return table.key[value];
  const Expr& indexed = table.indexes[*lookup.index][value];
  return indexed->kind == Kind::RightInput ? std::optional(indexed->index) : std::nullopt;
}

const std::vector<Expr>* keys_of(const Node& node) {
  if (const auto* group = node.as<Group>()) return &group->keys;
  if (const auto* groups = node.as<TableGroups>()) return &groups->group.keys;
  return node.is<RowPattern>() ? &node.as<RowPattern>()->keys : nullptr;
}

const StreamJoin* stream_join_of(const Node& node) {
  if (const auto* join = node.as<AsOfJoin>()) return join;
  return node.as<IntervalJoin>();
}

// Tables and delays create cycles, so this iterates to a fixed point. Every part starts out as holding the
// key, and each round clears the parts that do not.
KeyLineage::KeyLineage(const Plan& plan, std::map<NodeId, Rows> external_inputs)
    : plan_(plan), external_inputs_(std::move(external_inputs)) {
  for (const Node& node : plan.nodes) {
    if (const auto* intake = node.as<DelayIntake>()) intakes_[intake->id] = rows_.size();
    rows_.push_back({Origin::None, std::vector<bool>(count_parts(node.schema), true)});
  }
  for (bool has_changed = true; has_changed;) {
    has_changed = false;
    for (NodeId id = 0; id < rows_.size(); ++id) {
      Rows rows = traced(id);
      has_changed |= rows != rows_[id];
      rows_[id] = std::move(rows);
    }
  }
}

KeyLineage::Rows KeyLineage::traced(NodeId id) const {
  const Node& node = plan_.nodes[id];
  const std::size_t parts = rows_[id].holds_key.size();
  return node.match(
      [&](const ExternalInput&) {
        return external_inputs_.contains(id) ? external_inputs_.at(id) : rows_[id];
      },
      [&](const Ticks&) { return Rows{Origin::Broadcast, std::vector<bool>(parts)}; },
      [&](const Union&) { return common_to(node.inputs, parts); },
      [&](const Delay& delay) { return rows_[intakes_.at(delay.id)]; },
      [&](const TableContents& contents) { return of_table(node, plan_.tables[contents.table]); },
      [&](const TableChanges& changes) {
        const Rows& table = rows_[plan_.contents_of(changes.table)];
        Rows rows{table.origin, std::vector<bool>(parts)};
        for (const ChangeColumn side : {kOldRow, kNewRow}) {
          std::size_t part = count_parts(node.schema, side);
          for (const bool is_key : table.holds_key) rows.holds_key[++part] = is_key;
        }
        return rows;
      },
      [&](AnyOf<ConstraintGuard, Select, Group, TopN, Over, AsOfJoin, IntervalJoin, DelayIntake, RowPattern,
                Unnest, TableJoin, TableInsert, TableUpdate, TableRows, TableGroups, NativeInstance,
                NativeOutput>) {
        Rows rows = of_outputs(node);
        rows.holds_key.resize(parts);
        return rows;
      });
}

KeyLineage::Rows KeyLineage::common_to(const std::vector<Edge>& writers, std::size_t parts) const {
  Rows rows{Origin::None, std::vector<bool>(parts, true)};
  for (const Edge& writer : writers) {
    rows.origin = std::max(rows.origin, origin_of(writer.from));
    for (std::size_t part = 0; part < parts; ++part)
      rows.holds_key[part] = rows.holds_key[part] && holds_key(writer, part);
  }
  return rows;
}

// Works out where a table's rows come from, and which of its columns hold the partition key. Only inserts put
// a row into a partition, and only the table's key columns cannot change after that.
KeyLineage::Rows KeyLineage::of_table(const Node& contents, const Table& table) const {
  Rows rows{Origin::None, std::vector<bool>(count_parts(table.schema))};
  for (const std::size_t column : table.key) rows.holds_key[count_parts(table.schema, column)] = true;
  for (const Edge& writer : contents.inputs) {
    const Node& insert = plan_.nodes[writer.from];
    if (!insert.is<TableInsert>()) continue;
    rows.origin = std::max(rows.origin, origin_of(writer.from));
    for (const std::size_t column : table.key) {
      if (!is_key(insert, insert.outputs[column])) rows.holds_key[count_parts(table.schema, column)] = false;
    }
  }
  return rows;
}

KeyLineage::Rows KeyLineage::of_outputs(const Node& node) const {
  Rows rows;
  for (const Edge& input : node.inputs) rows.origin = std::max(rows.origin, origin_of(input.from));
  if (const TableLookup* lookup = lookup_of(node))
    rows.origin = std::max(rows.origin, origin_of_table(lookup->table));
  for (const Expr& output : node.outputs) add_parts(node, output, rows.holds_key);
  return rows;
}

void KeyLineage::add_parts(const Node& node, const Expr& value, std::vector<bool>& parts) const {
  if (value->is_call(Function::Require)) return add_parts(node, value->arguments.front(), parts);
  parts.push_back(is_key(node, value) || is_joined_to_key(node, value));
  for (std::size_t i = 0; value->type == Type::Tuple && i < value->type.members().size(); ++i)
    add_parts(node,
              value->is_call(Function::MakeTuple) ? value->arguments[i] : member_at(value, i, value->where),
              parts);
}

bool KeyLineage::holds_key(const Edge& edge, std::size_t part) const {
  return edge.picks[part] != kGrouping && rows_[edge.from].holds_key[edge.picks[part]];
}

std::optional<std::size_t> KeyLineage::key_column_of(TableId table) const {
  const Table& own = plan_.tables[table];
  const auto found = std::ranges::find_if(own.key, [&](std::size_t column) {
    return rows_[plan_.contents_of(table)].holds_key[count_parts(own.schema, column)];
  });
  return found == own.key.end() ? std::nullopt : std::optional(*found);
}

bool KeyLineage::has_key(const Node& node, const std::vector<Expr>& values) const {
  return std::ranges::any_of(values, [&](const Expr& value) { return is_key(node, value); });
}

bool KeyLineage::is_right_key(const Node& node, const Expr& value) const {
  const auto part = part_read(value, Kind::RightInput, node.inputs.back().schema);
  return part && holds_key(node.inputs.back(), *part);
}

bool KeyLineage::is_key(const Node& node, const Expr& value) const {
  const auto is_one = [&](const Expr& argument) { return is_key(node, argument); };
  if (value->is_call(Function::Coalesce)) return std::ranges::all_of(value->arguments, is_one);
  const bool only_checks =
      value->is_call(Function::Require) || (value->is_call(Function::Fit) && value->type == Type::String);
  if (only_checks) return is_one(value->arguments.front());
  if (value->kind == Kind::Key) return keys_of(node) != nullptr && is_one((*keys_of(node))[value->index]);
  if (value->contains(Kind::RightInput)) return is_key_on_right(node, value);
  if (node.inputs.empty()) return false;
  const auto part = part_read(value, Kind::Input, node.inputs.front().schema);
  return part && holds_key(node.inputs.front(), *part);
}

// Whether an inner join equates `value` with the partition key. This holds only for the rows that the join
// emits, and says nothing of whether it finds every match.
bool KeyLineage::is_joined_to_key(const Node& node, const Expr& value) const {
  if (const auto* join = node.as<TableJoin>(); join != nullptr && !join->keeps_unmatched) {
    const TableLookup& lookup = join->lookup;
    for (std::size_t i = 0; i < lookup.values.size(); ++i) {
      const std::optional<std::size_t> column = column_sought(plan_, lookup, i);
      if (!column) continue;
      if (value->kind == Kind::RightInput && value->index == column && is_key(node, lookup.values[i]))
        return true;
      if (same(value, lookup.values[i]) && column == key_column_of(lookup.table)) return true;
    }
  }
  const StreamJoin* join = stream_join_of(node);
  if (join == nullptr || join->keeps_unmatched) return false;
  for (std::size_t i = 0; i < join->left_keys.size(); ++i) {
    if (same(value, join->right_keys[i]) && is_key(node, join->left_keys[i])) return true;
    if (same(value, join->left_keys[i]) && is_right_key(node, join->right_keys[i])) return true;
  }
  return false;
}

// The right side of a LEFT join may be NULL in any partition, so it never counts as the key.
bool KeyLineage::is_key_on_right(const Node& node, const Expr& value) const {
  const bool is_column = value->kind == Kind::RightInput;
  if (const auto* pattern = node.as<RowPattern>())
    return is_column && is_key(node, pattern->held[value->index]);
  if (const auto* join = node.as<TableJoin>())
    return is_column && !join->keeps_unmatched && value->index == key_column_of(join->lookup.table);
  const StreamJoin* join = stream_join_of(node);
  return join != nullptr && !join->keeps_unmatched && is_right_key(node, value);
}

}  // namespace weir::plan
