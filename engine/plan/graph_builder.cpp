#include "plan/graph_builder.hpp"

#include <numeric>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "plan/expressions/conversions.hpp"
#include "plan/expressions/wall_times.hpp"
#include "schema/rejection.hpp"

namespace weir::plan {
namespace {

constexpr std::size_t kMaxNodes = 200'000;

Expr default_of(const Field& field, const std::string& stream, const Location& where) {
  if (field.is_optional()) return literal(where, field.type, field.default_value);
  fail_at(where, fmt::format("nothing fills column '{}' of {}, {}, which is NOT NULL and has no DEFAULT",
                             field.name, stream, type_and_location(field)));
}

}  // namespace

Expr fitted(const Expr& value, const Field& field, const std::string& owner) {
  const std::string column = fmt::format("column '{}' of {}", field.name, owner);
  Expr typed = as_type(value, field.type, column, field.where);
  const bool is_literal = typed->kind == Expression::Kind::Literal;
  if (!field.not_null || !typed->may_be_null || (is_literal && !is_null(typed->value))) return typed;
  const std::string message = column + " must not be NULL";
  if (is_literal) fail_at(value->where, message);
  return make({.kind = Expression::Kind::Call,
               .type = field.type,
               .where = value->where,
               .arguments = {typed, literal(value->where, Type::String, message)},
               .function = Function::Require,
               .may_be_null = false});
}

GraphBuilder::GraphBuilder(std::string project) {
  plan_.project = std::move(project);
  const Schema schema{{"time", Type::Timestamp},
                      {"statement", Type::String},
                      {"errorMessage", Type::String},
                      {"errorRow", Type::String}};
  errors_ = add_stream("ERRORS", Stream::Role::Faults, schema, {});
  add_external_input(errors_, ExternalInput::Of::Errors, {});
}

StreamView GraphBuilder::connections(const Location& where) {
  if (!plan_.connections) {
    const Schema schema{{"kind", Type::String},  {"stream", Type::String},   {"peer", Type::String},
                        {"state", Type::String}, {"reason", Type::String},   {"since", Type::Timestamp},
                        {"gaps", Type::Long},    {"missed_rows", Type::Long}};
    const std::string path(kConnections);
    const StreamId stream = add_stream(path, Stream::Role::Input, schema, where);
    const StreamId rejects = add_stream(path + ".REJECT", Stream::Role::Faults, reject_schema(schema), where);
    plan_.connections = plan_.inputs.size();
    plan_.inputs.push_back({stream, add_external_input(stream, ExternalInput::Of::Rows, where),
                            add_external_input(rejects, ExternalInput::Of::Rejects, where), std::nullopt});
  }
  return view_of(plan_.inputs[*plan_.connections].stream);
}

bool GraphBuilder::is_full() const { return plan_.nodes.size() == kMaxNodes; }

NodeId GraphBuilder::add(Node node, const StatementInfo& statement) {
  if (is_full()) {
    fail_at(statement.where, fmt::format("the project is too large: the limit is {} streams and operators",
                                         with_thousands(kMaxNodes)));
  }
  node.statement_number = statement.number;
  node.target = statement.target;
  node.statement = statement.where;
  plan_.nodes.push_back(std::move(node));
  return plan_.nodes.size() - 1;
}

StreamId GraphBuilder::add_stream(const std::string& path, Stream::Role role, Schema schema,
                                  const Location& where) {
  if (path == kConnections && plan_.find_stream(path)) {
    fail_at(where, "the project both reads the built-in stream CONNECTIONS and declares one of that name",
            "give its own another name");
  }
  const NodeId node = add({Union{}, {}, std::move(schema)}, new_statement(path, where));
  plan_.streams.push_back({path, role, node, path.find('/') == std::string::npos});
  return plan_.streams.size() - 1;
}

NodeId GraphBuilder::add_external_input(StreamId stream, ExternalInput::Of of, const Location& where) {
  const NodeId external_input =
      add({ExternalInput{of}, {}, plan_.schema_of(stream)}, new_statement(path_of(stream), where));
  node(plan_.streams[stream].node).inputs.push_back(edge_from(external_input));
  return external_input;
}

Edge GraphBuilder::edge_from(NodeId from) const {
  Edge edge{from, plan_.nodes[from].schema, std::vector<std::size_t>(count_parts(plan_.nodes[from].schema))};
  std::iota(edge.picks.begin(), edge.picks.end(), 0);
  return edge;
}

void fit_outputs(Node& node, const std::vector<Expr>& values, const Schema& schema,
                 const std::string& owner) {
  node.outputs.clear();
  for (std::size_t i = 0; i < schema.size(); ++i)
    node.outputs.push_back(values[i] ? fitted(values[i], schema[i], owner)
                                     : default_of(schema[i], owner, node.statement));
  node.schema = schema;
}

std::size_t column_called(const ast::Name& name, const Schema& schema, const std::string& owner) {
  if (const auto index = find_field(schema, name.text)) return *index;
  fail_at(name.where, fmt::format("{} has no column '{}'", owner, name.text),
          suggestion(name.text, field_names(schema)));
}

Node projection_of(Edge edge, const Location& where) {
  Node node{Select{}, {}, edge.schema};
  node.outputs = columns_of(edge.schema, where);
  node.inputs = {std::move(edge)};
  return node;
}

void set_outputs(Node& node, const std::vector<NamedExpr>& outputs, const Location& where) {
  node.schema.clear();
  node.outputs.clear();
  for (const auto& [name, value] : outputs) {
    node.schema.push_back(
        filled_with({value}, {.name = name, .type = value->type, .where = declaration_of(value)}));
    node.outputs.push_back(value);
  }
  check_size(node.schema, where);
}

void set_intermediate_outputs(Node& node, const std::vector<Expr>& values, const Location& where) {
  std::vector<NamedExpr> outputs;
  for (const Expr& value : values) outputs.push_back({std::string(value->where.text()), value});
  set_outputs(node, outputs, where);
}

std::vector<std::optional<std::size_t>> columns_by_name(const Schema& from, const Schema& to) {
  std::vector<std::optional<std::size_t>> sources;
  for (const Field& field : to) sources.push_back(find_field(from, field.name));
  return sources;
}

}  // namespace weir::plan
