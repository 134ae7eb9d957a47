#include "plan/modules/stream_binder.hpp"

#include <utility>

#include <fmt/core.h>

#include "base/text.hpp"
#include "plan/captures.hpp"
#include "schema/binding_rules.hpp"
#include "schema/widening.hpp"

namespace weir::plan {
namespace {

Edge narrowed(const Edge& all, const Schema& to) {
  Edge edge{all.from, {}, {}};
  const std::vector<std::size_t> firsts = first_parts(all.schema);
  for (const auto& index : columns_by_name(all.schema, to)) {
    edge.schema.push_back(all.schema[*index]);
    for (std::size_t i = 0; i < all.schema[*index].type.parts(); ++i)
      edge.picks.push_back(firsts[*index] + i);
  }
  return edge;
}

// `view` has the stream's columns as some module sees them.
Schema without_computed(Schema view, const Plan& plan, StreamId stream) {
  const std::vector<Expr>& computed = plan.streams[stream].computed;
  for (std::size_t i = 0; i < computed.size(); ++i) {
    if (computed[i])
      std::erase_if(view, [&](const Field& field) { return field.name == plan.schema_of(stream)[i].name; });
  }
  return view;
}

}  // namespace

void check_is_stream(const Stream& stream, const Location& where) {
  if (stream.role != Stream::Role::Table) return;
  fail_at(where, fmt::format("{} is a table, and cannot be bound to a stream", stream.path),
          fmt::format("its changes are the stream {}.CHANGES", stream.path));
}

void check_writable(const Stream& stream, const Location& where) {
  if (stream.role == Stream::Role::Faults || stream.role == Stream::Role::Changes)
    fail_at(where, fmt::format("only Weir writes to {}", stream.path));
  if (!stream.computed.empty())
    fail_at(where,
            fmt::format("{} has computed columns, so only its sources and bindings feed it", stream.path),
            "write to another stream, and INSERT the input's rows there too");
}

void StreamBinder::open_input(const ModulePort& input, const Location& where) {
  const NodeId rows = graph_.add_external_input(input.stream.id, ExternalInput::Of::Rows, where);
  const NodeId rejects = graph_.add_external_input(input.rejects->id, ExternalInput::Of::Rejects, where);
  graph_.plan().inputs.push_back({input.stream.id, rows, rejects, input.time_column});
}

void StreamBinder::bind(const ModulePort& port, StreamView connected, const Location& where) {
  bind(port, connected, graph_.new_statement("", where));
}

void StreamBinder::bind(const ModulePort& port, const ast::Uri& uri) {
  StreamUri other = StreamUri::parse(uri.text, uri.where);
  Plan& plan = graph_.plan();
  if (other.is_in(plan.project)) {
    // A URI names the stream's flat form, without captures.
    ModulePort flat = port;
    flat.stream = graph_.view_of(port.stream.id);
    deferred_.push_back({flat, other.path, graph_.new_statement("", uri.where)});
    return;
  }
  if (port.rejects && !plan.streams[port.stream.id].is_top_level) open_input(port, uri.where);
  const auto direction = port.rejects ? ExternalBinding::Direction::In : ExternalBinding::Direction::Out;
  plan.external_bindings.push_back({direction, port.stream.id, std::move(other), uri.where});
}

void StreamBinder::resolve_uris(Diagnostics& diagnostics) {
  for (const auto& [port, path, statement] : deferred_) {
    try {
      const StreamId connected = graph_.plan().stream_at(path, statement.where);
      if (!port.rejects && graph_.plan().streams[connected].is_view)
        fail_at(statement.where, fmt::format("{} has a capture, so only its own module writes to it", path));
      bind(port, graph_.view_of(connected), statement);
    } catch (const DiagnosticError& error) {
      diagnostics.add(error);
    }
  }
}

void StreamBinder::bind(const ModulePort& port, StreamView connected,
                        const StatementInfo& unnamed_statement) {
  Plan& plan = graph_.plan();
  const bool is_input = port.rejects.has_value();
  const Schema module = without_computed(graph_.node(port.stream.rows).schema, plan, port.stream.id);
  const Location& where = unnamed_statement.where;
  check_is_stream(plan.streams[connected.id], where);
  if (!is_input) check_writable(plan.streams[connected.id], where);
  if (const auto faults = superset_faults(module, graph_.node(connected.rows).schema); !faults.empty()) {
    fail_at(
        where,
        fmt::format("{} is not a superset of the {} {}:\n    {}", graph_.path_of(connected.id),
                    is_input ? "input" : "output", graph_.path_of(port.stream.id), joined(faults, "\n    ")),
        "within a project, the connected stream must have every column of the module's, with the same type");
  }
  const StreamView from = is_input ? connected : port.stream;
  const StreamView to = is_input ? graph_.view_of(port.stream.id) : connected;
  const StatementInfo statement{unnamed_statement.number, graph_.path_of(to.id), where};
  const Edge edge = narrowed(graph_.edge_from(from.rows), module);
  Node projection = projection_of(is_input ? flat_edge(edge) : edge, where);
  if (!plan.streams[to.id].computed.empty()) {
    add_computed_columns(port, projection, statement);
  } else if (is_input) {
    add_constraint_guard(port, projection, statement);
  }
  std::vector<Expr> values;
  for (const auto& source : columns_by_name(projection.schema, graph_.node(to.rows).schema))
    values.push_back(source ? projection.outputs[*source] : nullptr);
  plan.local_bindings.push_back(
      {from.id, to.id,
       map_columns(plan.schema_of(from.id), plan.stored_schema_of(to.id), Unmatched::TakeDefault).changes()});
  const NodeId writer = graph_.add(std::move(projection), statement);
  fit_outputs(graph_.node(writer), values, graph_.node(to.rows).schema, statement.target);
  graph_.connect(writer, to.rows);
}

// Sends the rows that break a constraint of the input to its REJECT stream, and filters them out of the
// projection. Only constraints that could fail are checked.
void StreamBinder::add_constraint_guard(const ModulePort& input, Node& projection,
                                        const StatementInfo& statement) {
  const Schema required = graph_.plan().schema_of(input.stream.id);
  const Location& where = statement.where;
  const auto is_null = [&](const Expr& value) { return call(where, Function::IsNull, Type::Bool, {value}); };
  std::vector<Expr> faults;
  for (std::size_t i = 0; i < required.size(); ++i) {
    Expr& column = projection.outputs[i];
    if (required[i].not_null && column->may_be_null) faults.push_back(is_null(column));
    if (!always_fits(column->type, required[i].type)) {
      const Expr fitted = call(where, Function::TryFit, required[i].type, {column});
      faults.push_back(call(where, Function::NotEqual, Type::Bool, {is_null(column), is_null(fitted)}));
    }
    column = supplied(where, Expression::Kind::Input, i, required[i]);
  }
  if (faults.empty()) return;
  const Expr any_fault = call(where, Function::Or, Type::Bool, std::move(faults));
  projection.condition = call(where, Function::Not, Type::Bool, {any_fault});
  graph_.node(add_guard(input, projection, statement)).condition = any_fault;
}

// The projection's outputs will be fitted to the input's constraints, so it fails on the very rows that the
// guard rejects.
void StreamBinder::add_computed_columns(const ModulePort& input, Node& projection,
                                        const StatementInfo& statement) {
  add_guard(input, projection, statement);
  projection.operation = Select{.is_guarded = true};
  projection.schema = graph_.plan().schema_of(input.stream.id);
  const std::vector<Expr> stored =
      std::exchange(projection.outputs, graph_.plan().streams[input.stream.id].computed);
  auto next_stored = stored.begin();
  for (Expr& output : projection.outputs) {
    if (!output) output = *next_stored++;
  }
}

NodeId StreamBinder::add_guard(const ModulePort& input, const Node& projection,
                               const StatementInfo& statement) {
  const Plan& plan = graph_.plan();
  const ConstraintGuard check{.stream = statement.target,
                              .required = plan.schema_of(input.stream.id),
                              .computed = plan.streams[input.stream.id].computed};
  const NodeId guard = graph_.add({check, projection.inputs, plan.schema_of(input.rejects->id)}, statement);
  graph_.connect(guard, plan.streams[input.rejects->id].node);
  return guard;
}

}  // namespace weir::plan
