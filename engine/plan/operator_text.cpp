#include "plan/operator_text.hpp"

#include <fmt/core.h>

#include "base/overloaded.hpp"
#include "base/text.hpp"
#include "formats/value_text.hpp"
#include "weir/detail/extensions.hpp"

namespace weir::plan {
namespace {

using Keys = std::vector<Expr>;

std::string by(const Keys& keys) {
  std::vector<std::string> texts;
  for (const Expr& key : keys) texts.push_back(key->where.file ? excerpt(key->where.text()) : "a key");
  return keys.empty() ? "" : " by " + joined(texts);
}

std::string for_each_key(std::string_view kept, const Keys& keys) {
  return fmt::format("{}{}", kept, keys.empty() ? "" : " for each key, with no bound");
}

OperatorText describe(const Entrance& entrance) {
  if (entrance.of == Entrance::Of::Rows) return {"input"};
  return {entrance.of == Entrance::Of::Rejects ? "rejected rows" : "row errors"};
}

OperatorText describe(const Group& group) {
  if (!group.width) return {"running group" + by(group.keys), for_each_key("aggregates", group.keys)};
  return {fmt::format("tumbling window of {}{}", interval_in_words(*group.width), by(group.keys)),
          "the groups of the open window"};
}

std::string state_of(const Frame& frame) {
  if (frame.extent == ast::Window::Extent::Range)
    return "the rows of the last " + interval_in_words(frame.preceding);
  if (frame.extent != ast::Window::Extent::Rows) return for_each_key("aggregates", frame.keys);
  return for_each_key(counted(static_cast<std::uint64_t>(frame.preceding) + 1, "row"), frame.keys);
}

OperatorText describe(const Window& window) {
  std::vector<std::string> actions;
  std::vector<std::string> states;
  for (const Frame& frame : window.frames) {
    actions.push_back("frame" + by(frame.keys));
    states.push_back(state_of(frame));
  }
  return {joined(actions, " and "), joined(states, "; ")};
}

OperatorText describe(const AsOfJoin& join) {
  return {fmt::format("as-of {}join{}", join.keeps_unmatched ? "left " : "", by(join.left_keys)),
          for_each_key(join.strict_times.empty() ? "the latest row" : "the latest two rows", join.left_keys)};
}

std::string path_text(const Expr& stored, const Table& table) {
  if (stored->arguments.empty()) return table.schema[stored->index].name;
  const Expr& inner = stored->arguments.front();
  if (stored->is_call(Function::Member))
    return path_text(inner, table) + "." + inner->type.members()[stored->index].name;
  return fmt::format("{} as {}", path_text(inner, table), stored->type.name());
}

std::string columns_text(const Keys& columns, const Table& table) {
  std::vector<std::string> texts;
  for (const Expr& column : columns) texts.push_back(path_text(column, table));
  return fmt::format("({})", joined(texts));
}

std::string lookup_text(const TableLookup& lookup, const Plan& plan) {
  const Table& table = plan.tables[lookup.table];
  if (lookup.index) return "by its index on " + columns_text(table.indexes[*lookup.index], table);
  return lookup.values.empty() ? "by reading all its rows, as no index serves the condition"
                               : "by its key " + columns_text(table.key_columns(), table);
}

OperatorText describe(const Table& table) {
  std::string state = for_each_key("a row", table.key_columns());
  for (const Keys& index : table.indexes) state += "; an index on " + columns_text(index, table);
  return {"table in " + table.store.text, state};
}

}  // namespace

std::string_view role_text(Stream::Role role) {
  switch (role) {
    case Stream::Role::Input: return "input";
    case Stream::Role::Output: return "output";
    case Stream::Role::Local: return "local";
    case Stream::Role::Table: return "table";
    case Stream::Role::Changes: return "changes";
    case Stream::Role::Faults: break;
  }
  return "bad rows";
}

OperatorText describe_operator(const Node& node, const Plan& plan) {
  const auto name_of = [&](TableId table) { return plan.tables[table].name; };
  return std::visit(
      Overloaded{
          [](const Confluence&) { return OperatorText{"stream"}; },
          [](const Screen&) { return OperatorText{"check of constraints"}; },
          [](const Unnest&) { return OperatorText{"unnest"}; },
          [](const NativeInstance& native) {
            return OperatorText{fmt::format("native module '{}'", native.module->name),
                                "whatever the module keeps"};
          },
          [&](const NativeOutput& output) {
            const auto& native = *plan.nodes[node.inputs.front().from].as<NativeInstance>();
            return OperatorText{"its rows for " + native.outputs[output.index].name};
          },
          [&](const Select&) { return OperatorText{node.condition ? "filter" : "projection"}; },
          [&](const TableContents& contents) { return describe(plan.tables[contents.table]); },
          [&](const TableChanges& changes) { return OperatorText{"changes of " + name_of(changes.table)}; },
          [&](const TableRows& rows) { return OperatorText{"written rows of " + name_of(rows.table)}; },
          [&](const TableGroups& groups) {
            return OperatorText{fmt::format("groups of {}{}", name_of(groups.table), by(groups.group.keys)),
                                "an entry for each of the table's rows"};
          },
          [&](const TableInsert& insert) {
            return OperatorText{fmt::format(
                "{} by its key {}", insert.changed_row.empty() ? "insert" : "upsert",
                columns_text(plan.tables[insert.table].key_columns(), plan.tables[insert.table]))};
          },
          [&](const TableUpdate& update) {
            return OperatorText{fmt::format("{} {}", update.changed_row.empty() ? "delete" : "update",
                                            lookup_text(update.lookup, plan))};
          },
          [&](const TableJoin& join) {
            return OperatorText{
                fmt::format("{}join of {} {}{}", join.keeps_unmatched ? "left " : "",
                            name_of(join.lookup.table), lookup_text(join.lookup, plan),
                            join.way_to_writes.empty() ? "" : ", one row at a time up to its writes")};
          },
          [](const auto& operation) { return describe(operation); }},
      node.operation);
}

}  // namespace weir::plan
