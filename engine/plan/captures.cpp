#include "plan/captures.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "plan/nested_typing.hpp"
#include "schema/binding_rules.hpp"

namespace weir::plan {
namespace {

bool is_capture(const Field& field) { return field.type.is_capture(); }

std::string columns_text(const Schema& columns) {
  std::vector<std::string> texts;
  for (const Field& column : columns) texts.push_back(column.name + " " + type_and_place(column));
  return texts.empty() ? "no column" : joined(texts);
}

}  // namespace

Schema Captures::take_from(Schema declared, const Schema& bound, const Location& binding) {
  Field& capture = *std::ranges::find_if(declared, is_capture);
  Schema columns;
  for (const Field& field : bound) {
    // Without their constraints, which another input of the same capture type need not share.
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
            capture.name, type_and_place(capture), columns_text(columns), columns_text(known)),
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
          fmt::format("no input has captured any columns for '{}', {}", field.name, type_and_place(field)),
          "an input stream that is declared earlier must have a field of this capture type");
    }
    field.type = taken->second.type;
  }
  return declared;
}

bool Captures::are_in(const Schema& schema) const {
  return std::ranges::any_of(schema, [&](const Field& field) { return field.type.is_capture_of(instance_); });
}

Schema Captures::flattened(const Schema& schema, const ast::Name& stream) const {
  Schema flat;
  std::map<std::string, std::string> described;
  const auto add = [&](const Field& field, const std::string& role) {
    const auto [earlier, is_new] = described.emplace(field.name, type_and_place(field) + role);
    if (is_new) return flat.push_back(field);
    fail_at(stream.where,
            fmt::format("outside the module, {}{} would have two columns called '{}': {}, and {}{}",
                        instance_, stream.text, field.name, earlier->second, type_and_place(field), role),
            "rename one of them, or leave it out of the stream that is bound");
  };
  for (const Field& field : schema) {
    if (!field.type.is_capture_of(instance_)) {
      add(field, "");
      continue;
    }
    for (const Field& member : field.type.members())
      add(member, fmt::format(" captured by '{}'", field.name));
  }
  return flat;
}

NodeId Captures::add_inner_view(StreamId flat, const Schema& inner, const Location& where) {
  Node view{Select{}, {graph_.edge_from_stream(flat)}, inner};
  const std::vector<Expr> columns = columns_of(view.inputs.front().schema, where);
  auto next = columns.begin();
  for (const Field& field : inner) {
    const bool is_captured = field.type.is_capture_of(instance_);
    const auto end = next + (is_captured ? std::ssize(field.type.members()) : 1);
    view.outputs.push_back(is_captured ? call(where, Function::MakeTuple, field.type, {next, end}) : *next);
    next = end;
  }
  const std::string& path = graph_.path_of(flat);
  const NodeId writer = graph_.add(std::move(view), graph_.new_step(path, where));
  return graph_.add({Confluence{}, {graph_.edge_from(writer)}, inner}, graph_.new_step(path, where));
}

NodeId Captures::add_inner_source(StreamId flat, const Schema& inner, const Location& where) {
  const std::string& path = graph_.path_of(flat);
  const NodeId source = graph_.add({Confluence{}, {}, inner}, graph_.new_step(path, where));
  Node view{Select{}, {graph_.edge_from(source)}, graph_.plan().schema_of(flat)};
  for (const Expr& column : columns_of(inner, where)) {
    if (!column->type.is_capture_of(instance_)) view.outputs.push_back(column);
    for (std::size_t i = 0; column->type.is_capture_of(instance_) && i < column->type.members().size(); ++i)
      view.outputs.push_back(member_at(column, i, where));
  }
  const NodeId writer = graph_.add(std::move(view), graph_.new_step(path, where));
  graph_.node(graph_.plan().streams[flat].node).inputs.push_back(graph_.edge_from(writer));
  return source;
}

}  // namespace weir::plan
