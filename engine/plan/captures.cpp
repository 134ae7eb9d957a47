#include "plan/captures.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "schema/binding_rules.hpp"
#include "schema/row_layout.hpp"

namespace weir::plan {
namespace {

bool is_capture(const Field& field) { return field.type.is_capture(); }

std::string captured_columns_text(const Schema& columns) {
  std::vector<std::string> texts;
  for (const Field& column : columns) texts.push_back(column.name + " " + type_and_location(column));
  return texts.empty() ? "no column" : joined(texts);
}

void add_flat_fields(const Schema& schema, const std::string& prefix, Schema& fields,
                     std::vector<std::string>& paths) {
  for (const Field& field : schema) {
    if (is_capture(field)) {
      add_flat_fields(field.type.members(), prefix + field.name + ".", fields, paths);
      continue;
    }
    fields.push_back(field);
    paths.push_back(prefix + field.name);
    if (has_capture(field.type.members()))
      fields.back().type = Type::tuple(flat_schema(field.type.members()));
  }
}

void add_grouping_picks(const Schema& schema, std::size_t& next_part, std::vector<std::size_t>& picks) {
  for (const Field& field : schema) {
    picks.push_back(is_capture(field) ? kGrouping : next_part++);
    if (field.type == Type::Tuple) add_grouping_picks(field.type.members(), next_part, picks);
  }
}

}  // namespace

bool has_capture(const Schema& schema) {
  return std::ranges::any_of(
      schema, [](const Field& field) { return is_capture(field) || has_capture(field.type.members()); });
}

Schema flat_schema(const Schema& schema) {
  Schema flat;
  std::vector<std::string> paths;
  add_flat_fields(schema, "", flat, paths);
  std::map<std::string, int> uses;
  for (const Field& field : flat) ++uses[field.name];
  for (std::size_t i = 0; i < flat.size(); ++i) {
    if (uses[flat[i].name] > 1) flat[i].name = paths[i];
  }
  return flat;
}

std::vector<std::size_t> grouping_picks(const Schema& schema) {
  std::vector<std::size_t> picks;
  std::size_t next_part = 0;
  add_grouping_picks(schema, next_part, picks);
  return picks;
}

Edge flat_edge(const Edge& edge) {
  Edge flat{edge.from, flat_schema(edge.schema), {}};
  const std::vector<std::size_t> parts = grouping_picks(edge.schema);
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (parts[i] != kGrouping) flat.picks.push_back(edge.picks[i]);
  }
  return flat;
}

NodeId add_view(GraphBuilder& graph, StreamId stream, const Schema& schema, const Location& where) {
  const NodeId flat = graph.view_of(stream).rows;
  if (!has_capture(schema)) return flat;
  const NodeId writer = graph.add(projection_of({flat, schema, grouping_picks(schema)}, where),
                                  graph.new_statement(graph.path_of(stream), where));
  return graph.add({Union{}, {graph.edge_from(writer)}, schema},
                   graph.new_statement(graph.path_of(stream), where));
}

NodeId add_source(GraphBuilder& graph, StreamId stream, const Schema& schema, const Location& where) {
  const NodeId flat = graph.view_of(stream).rows;
  if (!has_capture(schema)) return flat;
  const NodeId source = graph.add({Union{}, {}, schema}, graph.new_statement(graph.path_of(stream), where));
  Edge edge = flat_edge(graph.edge_from(source));
  edge.schema = graph.node(flat).schema;
  graph.node(flat).inputs.push_back(std::move(edge));
  graph.plan().streams[stream].is_view = true;
  return source;
}

Schema Captures::take_from(Schema declared, const Schema& bound, const Location& binding) {
  Field& capture = *std::ranges::find_if(declared, is_capture);
  Schema columns;
  for (const Field& field : bound) {
    // Constraints are dropped, as another input of the same capture type need not share them.
    if (field.name == capture.name || !find_field(declared, field.name))
      columns.push_back(unconstrained(field));
  }
  const Taken& taken =
      taken_.try_emplace(capture.type.name(), capture.type.captured_in(instance_, columns), binding)
          .first->second;
  const Schema& known = taken.type.members();
  if (known.size() != columns.size() || !superset_faults(known, columns).empty()) {
    fail_at(
        binding.file ? binding : capture.where,
        fmt::format(
            "'{}', {}, must capture the same columns throughout the module:\n    here: {}\n    before: {}",
            capture.name, type_and_location(capture), captured_columns_text(columns),
            captured_columns_text(known)),
        "give each input a capture type of its own");
  }
  capture.type = taken.type;
  check_size(capture.type, capture.where);
  return declared;
}

Schema Captures::resolved(Schema declared) const {
  for (Field& field : declared) {
    if (!is_capture(field)) continue;
    const auto taken = taken_.find(field.type.name());
    if (taken == taken_.end()) {
      fail_at(
          field.where,
          fmt::format("no input has captured any columns for '{}', {}", field.name, type_and_location(field)),
          "an input stream that is declared earlier must have a field of this capture type");
    }
    field.type = taken->second.type;
  }
  return declared;
}

Schema Captures::outer_schema(const Schema& schema, const ast::Name& stream) const {
  Schema flat;
  std::map<std::string, std::string> described;
  const auto add = [&](const Field& field, const std::string& role) {
    const auto [earlier, is_new] = described.emplace(field.name, type_and_location(field) + role);
    if (is_new) return flat.push_back(field);
    fail_at(stream.where,
            fmt::format("outside the module, {}{} would have two columns called '{}': {}, and {}{}",
                        instance_, stream.text, field.name, earlier->second, type_and_location(field), role),
            "rename one of them, or leave it out of the stream that is bound");
  };
  for (Field field : schema) {
    if (!field.type.is_capture_of(instance_)) {
      if (!is_capture(field) && has_capture(field.type.members()))
        field.type = Type::tuple(outer_schema(field.type.members(), stream));
      add(field, "");
      continue;
    }
    for (const Field& member : field.type.members())
      add(member, fmt::format(" captured by '{}'", field.name));
  }
  return flat;
}

}  // namespace weir::plan
