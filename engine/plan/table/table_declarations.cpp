#include "plan/table/table_declarations.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "base/text.hpp"
#include "schema/binding_rules.hpp"
#include "schema/changes.hpp"
#include "schema/rejection.hpp"

namespace weir::plan {
namespace {

/// Marks the fields that PRIMARY KEY names, and returns the names of the key's columns in order.
std::vector<std::string> mark_key(const ast::CreateTable& statement, Schema& schema) {
  std::vector<std::string> key;
  for (const ast::Name& name : statement.primary_key) {
    Field& field = schema[column_called(name, schema, statement.name.text)];
    if (field.type.is_capture())
      fail_at(name.where, fmt::format("the capture '{}' cannot be part of a key", name.text));
    if (std::ranges::count(key, name.text) != 0)
      fail_at(name.where, fmt::format("column '{}' is named twice", name.text));
    field.is_key = field.not_null = true;
    key.push_back(name.text);
  }
  for (const Field& field : schema) {
    if (!field.is_key || std::ranges::count(key, field.name) != 0) continue;
    if (!statement.primary_key.empty()) {
      fail_at(statement.primary_key.front().where,
              fmt::format("the PRIMARY KEY leaves out '{}', {}, which is a KEY", field.name,
                          type_and_location(field)));
    }
    key.push_back(field.name);
  }
  return key;
}

// Adds the node that upserts rows from outside the project into the table.
NodeId add_loader(GraphBuilder& graph, TableId id, NodeId external_input, const Location& where) {
  const Table& table = graph.plan().tables[id];
  Node loader = projection_of(graph.edge_from(external_input), where);
  TableInsert insert{id, ast::OnConflict::Action::Update, loader.outputs};
  for (const std::size_t column : table.key)
    insert.changed_row[column] = supplied(where, Expression::Kind::RightInput, column, table.schema[column]);
  loader.operation = std::move(insert);
  return graph.add(std::move(loader), graph.new_statement(table.name, where));
}

}  // namespace

void declare_table(const ast::CreateTable& statement, Schema schema, GraphBuilder& graph,
                   ModuleScope& scope) {
  const auto& [name, where] = statement.name;
  const std::vector<std::string> key = mark_key(statement, schema);
  if (key.empty())
    fail_at(where, fmt::format("the table {} has no key", name),
            "write KEY after a column's type, or add PRIMARY KEY (a, b)");

  Plan& plan = graph.plan();
  const TableId id = plan.tables.size();
  Table table{scope.path_of(name), statement.store.value_or(ast::Name{std::string(kMemoryStore), where}),
              flat_schema(schema)};
  for (const std::string& column : key) table.key.push_back(*find_field(table.schema, column));

  const auto add_written_stream = [&](const std::string& path, Stream::Role role, Node writer) {
    const StreamId stream = graph.add_stream(path, role, writer.schema, where);
    const NodeId node = graph.add(std::move(writer), graph.new_statement(path, where));
    graph.node(plan.streams[stream].node).inputs.push_back(graph.edge_from(node));
    return std::pair(stream, node);
  };
  const auto [stream, contents] =
      add_written_stream(table.name, Stream::Role::Table, {TableContents{id}, {}, table.schema});
  table.stream = stream;
  table.changes = add_written_stream(table.name + ".CHANGES", Stream::Role::Changes,
                                     {TableChanges{id}, {{contents, {}, {}}}, changes_schema(table.schema)})
                      .first;

  const auto& named = statement.schema.same_as;
  const auto chosen = named ? scope.schema(*named).rejects : std::nullopt;
  const StreamId rejects = graph.add_stream(table.name + ".REJECT", Stream::Role::Faults,
                                            chosen.value_or(reject_schema(table.schema)), where);
  const NodeId external_input = graph.add({ExternalInput{ExternalInput::Of::Rows}, {}, table.schema},
                                          graph.new_statement(table.name, where));
  plan.inputs.push_back(
      {stream, external_input, graph.add_external_input(rejects, ExternalInput::Of::Rejects, where), {}});
  plan.tables.push_back(std::move(table));
  graph.add_writer(id, add_loader(graph, id, external_input, where));

  if (scope.is_top() && has_capture(schema)) plan.generic_streams.emplace(name, schema);
  scope.declare_stream(name + ".REJECT", {rejects, add_view(graph, rejects, reject_schema(schema), where)});
  scope.declare_table(name, {id, schema, grouping_picks(schema)});
}

TableView bound_table(const ast::CreateTable& statement, Schema declared, const TableView& connected,
                      const Location& binding, Captures& captures, const Plan& plan, Diagnostics& warnings) {
  const Table& table = plan.tables[connected.table];
  if (statement.store)
    fail_at(statement.store->where, "an input table is in the store of the table that it is bound to");
  const std::vector<std::string> key = mark_key(statement, declared);
  if (has_capture(declared)) declared = captures.take_from(std::move(declared), connected.schema, binding);
  const Schema outer = captures.outer_schema(declared, statement.name);
  if (const auto faults = superset_faults(outer, connected.schema); !faults.empty()) {
    fail_at(binding,
            fmt::format("{} is not a superset of the input table {}:\n    {}", table.name,
                        statement.name.text, joined(faults, "\n    ")),
            "the connected table must have every column of the module's, with the same type");
  }
  const std::vector<std::string> real_key = table.key_names();
  if (!key.empty() && !std::ranges::is_permutation(key, real_key)) {
    warnings.warning(binding,
                     fmt::format("the key of {} is ({}), and not ({}) as the input table {} has it",
                                 table.name, joined(real_key), joined(key), statement.name.text),
                     "rows conflict by the connected table's key");
  }

  const std::vector<std::size_t> firsts = first_parts(connected.schema);
  TableView view{connected.table, declared, {}};
  const auto pick = [&](const Field& field) -> const Field& {
    const std::size_t index = *find_field(connected.schema, field.name);
    const auto picks = std::span(connected.picks).subspan(firsts[index], field.type.parts());
    view.picks.insert(view.picks.end(), picks.begin(), picks.end());
    return connected.schema[index];
  };
  for (Field& field : view.schema) {
    if (field.type.is_capture()) {
      view.picks.push_back(kGrouping);
      std::ranges::for_each(field.type.members(), pick);
    } else if (const Field& real = pick(field); is_null(field.default_value)) {
      field.default_value = real.default_value;
    }
  }
  return view;
}

}  // namespace weir::plan
