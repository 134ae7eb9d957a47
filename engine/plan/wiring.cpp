#include "plan/wiring.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "schema/binding_rules.hpp"

namespace weir::plan {
namespace {

Edge narrowed(const Edge& all, const Schema& to) {
  Edge edge{all.from, {}, {}};
  for (const auto& index : columns_by_name(all.schema, to)) {
    edge.schema.push_back(all.schema[*index]);
    edge.picks.push_back(*index);
  }
  return edge;
}

Node projection_of(Edge edge, const Location& where) {
  Node node{Select{}, {}, edge.schema};
  for (std::size_t i = 0; i < edge.schema.size(); ++i) {
    node.outputs.push_back(supplied(where, Expression::Kind::Input, i, edge.schema[i]));
  }
  node.inputs = {std::move(edge)};
  return node;
}

}  // namespace

void check_writable(const Stream& stream, const Location& where) {
  if (stream.role == Stream::Role::Faults) fail_at(where, fmt::format("only Weir writes to {}", stream.path));
}

void Wiring::open_input(const Formal& input, const Location& where) {
  const NodeId rows = graph_.add_entrance(input.stream, Entrance::Of::Rows, where);
  const NodeId rejects = graph_.add_entrance(*input.rejects, Entrance::Of::Rejects, where);
  graph_.plan().inputs.push_back({input.stream, rows, rejects, input.time_column});
}

void Wiring::bind(const Formal& formal, StreamId connected, const Location& where) {
  bind(formal, connected, graph_.new_step("", where));
}

void Wiring::bind(const Formal& formal, const ast::Uri& uri) {
  StreamUri other = StreamUri::parse(uri.text, uri.where);
  Plan& plan = graph_.plan();
  if (other.project == plan.project) {
    waiting_.push_back({formal, other.path, graph_.new_step("", uri.where)});
    return;
  }
  if (formal.rejects && !plan.streams[formal.stream].is_top_level) open_input(formal, uri.where);
  const auto direction = formal.rejects ? Link::Direction::In : Link::Direction::Out;
  plan.links.push_back({direction, formal.stream, std::move(other), uri.where});
}

void Wiring::resolve_uris(Diagnostics& diagnostics) {
  for (const auto& [formal, path, step] : waiting_) {
    try {
      bind(formal, graph_.plan().stream_at(path, step.where), step);
    } catch (const DiagnosticError& error) {
      diagnostics.add(error);
    }
  }
}

void Wiring::bind(const Formal& formal, StreamId connected, const Step& unnamed_step) {
  Plan& plan = graph_.plan();
  const bool is_input = formal.rejects.has_value();
  const Schema module = plan.schema_of(formal.stream);
  const Location& where = unnamed_step.where;
  if (!is_input) check_writable(plan.streams[connected], where);
  if (const auto faults = superset_faults(module, plan.schema_of(connected)); !faults.empty()) {
    fail_at(
        where,
        fmt::format("{} is not a superset of the {} {}:\n    {}", graph_.path_of(connected),
                    is_input ? "input" : "output", graph_.path_of(formal.stream), joined(faults, "\n    ")),
        "within a project, the connected stream must have every column of the module's, with the same type");
  }
  const StreamId from = is_input ? connected : formal.stream;
  const StreamId to = is_input ? formal.stream : connected;
  const Step step{unnamed_step.number, graph_.path_of(to), where};
  Node projection = projection_of(narrowed(graph_.edge_from_stream(from), module), where);
  if (is_input) screen_nulls(formal, projection, step);
  const auto sources = columns_by_name(module, plan.schema_of(to));
  graph_.connect(graph_.add(std::move(projection), step), plan.streams[to].node, sources, step.target);
  plan.local_bindings.push_back({from, to});
}

// Sends the rows that break a NOT NULL of the input to its REJECT stream, and keeps them from the projection.
void Wiring::screen_nulls(const Formal& input, Node& projection, const Step& step) {
  const Schema required = graph_.plan().schema_of(input.stream);
  std::vector<Expr> missing;
  for (std::size_t i = 0; i < required.size(); ++i) {
    Expr& column = projection.outputs[i];
    if (!required[i].not_null || !column->may_be_null) continue;
    missing.push_back(call(step.where, Function::IsNull, Type::Bool, {column}));
    column = supplied(step.where, Expression::Kind::Input, i, required[i]);
  }
  if (missing.empty()) return;
  const Expr any_missing = call(step.where, Function::Or, Type::Bool, std::move(missing));
  projection.condition = call(step.where, Function::Not, Type::Bool, {any_missing});
  const NodeId screen = graph_.add(
      {NullScreen{step.target, required}, projection.inputs, graph_.plan().schema_of(*input.rejects)}, step);
  graph_.node(graph_.plan().streams[*input.rejects].node).inputs.push_back(graph_.edge_from(screen));
}

}  // namespace weir::plan
