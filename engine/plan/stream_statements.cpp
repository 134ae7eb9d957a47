#include "plan/stream_statements.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "plan/expression_binder.hpp"
#include "plan/query_planner.hpp"
#include "schema/rejection.hpp"

namespace weir::plan {
namespace {

std::size_t column_called(const ast::Name& name, const Schema& schema, const std::string& stream) {
  if (const auto index = find_field(schema, name.text)) return *index;
  fail_at(name.where, fmt::format("{} has no column '{}'", stream, name.text),
          suggestion(name.text, field_names(schema)));
}

}  // namespace

Schema StreamStatements::schema_of(const ast::SchemaForm& form) const {
  if (const auto* name = std::get_if<ast::Name>(&form)) return scope_.schema(*name);
  Schema schema;
  for (const auto& [name, type, not_null, default_value] : std::get<std::vector<ast::Field>>(form)) {
    if (find_field(schema, name.text))
      fail_at(name.where, fmt::format("there is already a column called '{}'", name.text));
    if (schema.size() == kMostColumns) {
      fail_at(name.where,
              fmt::format("this schema is too wide: the limit is {}", counted(kMostColumns, "column")));
    }
    schema.push_back({name.text, type, not_null});
    if (!default_value) continue;
    const std::string what = fmt::format("the DEFAULT of '{}'", name.text);
    schema.back().default_value = ExpressionBinder(scope_, evaluator_).constant(*default_value, type, what);
  }
  return schema;
}

void StreamStatements::plan(const ast::CreateSchema& statement) {
  scope_.declare_schema(statement.name, schema_of(statement.schema));
}

StreamId StreamStatements::declare(const ast::Name& name, Stream::Role role, Schema schema) {
  scope_.check_stream_name(name);
  const StreamId stream = graph_.add_stream(scope_.path_of(name.text), role, std::move(schema), name.where);
  scope_.declare_stream(name.text, stream);
  return stream;
}

Formal StreamStatements::declare_input(const ast::CreateStream& statement) {
  const Schema schema = schema_of(*statement.schema);
  Formal input{declare(statement.name, Stream::Role::Input, schema)};
  const std::string rejects = statement.name.text + ".REJECT";
  input.rejects = graph_.add_stream(scope_.path_of(rejects), Stream::Role::Faults, reject_schema(schema),
                                    statement.name.where);
  scope_.declare_stream(rejects, *input.rejects);
  if (!statement.time_column) return input;
  input.time_column = column_called(*statement.time_column, schema, statement.name.text);
  const Field& time = schema[*input.time_column];
  if (time.type != Type::Timestamp) {
    fail_at(statement.time_column->where,
            fmt::format("TIME needs a timestamp, but '{}' is {}", time.name, time.type.name()));
  }
  return input;
}

Formal StreamStatements::plan(const ast::CreateStream& statement, const Location& where) {
  if (statement.role == ast::StreamRole::Input) return declare_input(statement);
  const auto role = statement.role == ast::StreamRole::Output ? Stream::Role::Output : Stream::Role::Local;
  std::optional<StreamId> stream;
  if (statement.schema) stream = declare(statement.name, role, schema_of(*statement.schema));
  if (statement.query) {
    QueryPlanner planner(graph_, scope_, evaluator_,
                         graph_.new_step(scope_.path_of(statement.name.text), where));
    const std::vector<NodeId> branches = planner.plan(*statement.query);
    const std::vector<ast::Name> names = own_names(branches.front());
    if (!stream) stream = declare(statement.name, role, planner.common_schema(branches));
    write(branches, names, *stream);
  }
  return {*stream};
}

void StreamStatements::plan(const ast::Insert& statement, const Location& where) {
  const StreamId stream = scope_.stream(statement.stream);
  check_writable(graph_.plan().streams[stream], statement.stream.where);
  if (statement.stream.parts.size() > 1)
    fail_at(statement.stream.where, "only its own module writes to an output");
  QueryPlanner planner(graph_, scope_, evaluator_, graph_.new_step(graph_.path_of(stream), where));
  const std::vector<NodeId> branches = planner.plan(statement.query);
  std::vector<ast::Name> columns = statement.by_name ? own_names(branches.front()) : statement.columns;
  if (columns.empty()) {
    for (const Field& field : graph_.plan().schema_of(stream)) columns.push_back({field.name, where});
  }
  const std::size_t given = graph_.node(branches.front()).schema.size();
  if (given != columns.size()) {
    fail_at(
        statement.query.branches.front().where,
        fmt::format("this query has {}, but the INSERT takes {}", counted(given, "column"), columns.size()),
        "columns go by position; INSERT INTO ... BY NAME matches their names");
  }
  write(branches, columns, stream);
}

std::vector<ast::Name> StreamStatements::own_names(NodeId branch) {
  const Node& node = graph_.node(branch);
  check_distinct_names(node);
  std::vector<ast::Name> names;
  for (std::size_t i = 0; i < node.schema.size(); ++i)
    names.push_back({node.schema[i].name, node.outputs[i]->where});
  return names;
}

void StreamStatements::write(const std::vector<NodeId>& branches, const std::vector<ast::Name>& columns,
                             StreamId stream) {
  const Schema& schema = graph_.plan().schema_of(stream);
  std::vector<std::optional<std::size_t>> sources(schema.size());
  for (std::size_t i = 0; i < columns.size(); ++i) {
    auto& source = sources[column_called(columns[i], schema, graph_.path_of(stream))];
    if (source) fail_at(columns[i].where, fmt::format("column '{}' is named twice", columns[i].text));
    source = i;
  }
  for (const NodeId branch : branches) {
    graph_.connect(branch, graph_.plan().streams[stream].node, sources, graph_.path_of(stream));
  }
}

}  // namespace weir::plan
