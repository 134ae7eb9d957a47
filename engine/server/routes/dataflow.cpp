// The route that describes a project's dataflow: its streams, the operators that write them, and its
// bindings.
#include <map>

#include <fmt/core.h>

#include "base/text.hpp"
#include "formats/utf8.hpp"
#include "plan/operator_text.hpp"
#include "schema/merging.hpp"
#include "server/routes.hpp"

namespace weir::server {
namespace {

namespace json = boost::json;

json::array texts_of(const std::vector<std::string>& texts) {
  json::array array;
  for (const std::string& text : texts) array.emplace_back(as_utf8(text));
  return array;
}

json::array fields_of(const Schema& schema) {
  json::array fields;
  for (const Field& field : schema) {
    const Lineage lineage = field.lineage ? *field.lineage : Lineage{};
    fields.push_back(json::object{{"name", field.name},
                                  {"type", field.type.name()},
                                  {"not_null", field.not_null},
                                  {"key", field.is_key},
                                  {"comment", field.comment},
                                  {"origin", is_overridden(field)      ? "overridden"
                                             : lineage.parents.empty() ? "local"
                                                                       : "inherited"},
                                  {"parents", texts_of(lineage.parents)},
                                  {"declarations", texts_of(lineage.history)}});
  }
  return fields;
}

json::array paths_of(const plan::Plan& plan, const std::vector<plan::StreamId>& streams) {
  json::array paths;
  for (const plan::StreamId id : streams) paths.emplace_back(plan.streams[id].path);
  return paths;
}

/// Returns a description of each operator, grouped by the path of the stream that it writes.
std::map<std::string, json::array> steps_of(const plan::Plan& plan) {
  std::map<std::string, json::array> steps;
  for (const plan::Node& node : plan.nodes) {
    if (node.is<plan::ExternalInput, plan::Union, plan::DelayIntake, plan::TableContents>() ||
        !node.statement.file)
      continue;
    const auto [action, state] = describe_operator(node, plan);
    steps[node.target].push_back(json::object{{"action", as_utf8(action)},
                                              {"state", as_utf8(state)},
                                              {"statement", as_utf8(node.statement.file_and_line())}});
  }
  return steps;
}

std::string why_unmatched(const Field& field, const Schema& other, std::string_view other_side) {
  if (const auto same = find_field(other, field.name))
    return fmt::format("it is {} in the {}", other[*same].type.name(), other_side);
  const auto alike = std::ranges::find_if(
      other, [&](const Field& each) { return equal_ignoring_case(each.name, field.name); });
  if (alike != other.end()) return fmt::format("the {} spells it {}", other_side, alike->name);
  return fmt::format("the {} has no such column", other_side);
}

json::object binding_of(const plan::Plan& publisher, plan::StreamId from, const plan::Plan& subscriber,
                        plan::StreamId to, const ColumnMapping& mapping) {
  const Schema& given = publisher.schema_of(from);
  const Schema wanted = subscriber.stored_schema_of(to);
  json::array columns;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    const bool is_null = std::ranges::count(mapping.nulled, wanted[i].name) != 0;
    columns.push_back(
        json::object{{"name", wanted[i].name},
                     {"fate", mapping.sources[i] ? "matched"
                              : is_null          ? "null"
                                                 : "default"},
                     {"reason", mapping.sources[i] ? "" : why_unmatched(wanted[i], given, "publisher")}});
  }
  for (const std::string& name : mapping.dropped)
    columns.push_back(
        json::object{{"name", name},
                     {"fate", "dropped"},
                     {"reason", why_unmatched(given[*find_field(given, name)], wanted, "subscriber")}});
  return {{"from", publisher.uri_of(from)}, {"to", subscriber.uri_of(to)}, {"columns", std::move(columns)}};
}

json::value dataflow_of(const Topology& topology, ProjectId project) {
  const plan::Plan& plan = topology.plan(project);
  std::map<std::string, json::array> steps = steps_of(plan);
  json::array streams;
  for (plan::StreamId id = 0; id < plan.streams.size(); ++id) {
    const plan::Stream& stream = plan.streams[id];
    streams.push_back(json::object{{"name", stream.path},
                                   {"uri", plan.uri_of(id)},
                                   {"role", role_text(stream.role)},
                                   {"fields", fields_of(plan.schema_of(id))},
                                   {"reads", paths_of(plan, stream.sources)},
                                   {"steps", steps[stream.path]}});
  }
  for (const plan::Table& table : plan.tables)
    streams[table.stream].as_object()["key"] = texts_of(table.key_names());
  json::array bindings;
  for (const auto& [from, to, changes] : plan.local_bindings)
    bindings.push_back(
        binding_of(plan, from, plan, to,
                   map_columns(plan.schema_of(from), plan.stored_schema_of(to), Unmatched::TakeDefault)));
  for (const Binding& binding : topology.bindings) {
    if (binding.subscriber == project)
      bindings.push_back(binding_of(topology.plan(binding.publisher), binding.stream, plan,
                                    plan.inputs[binding.input].stream, binding.columns));
  }
  return {{"streams", std::move(streams)}, {"bindings", std::move(bindings)}};
}

}  // namespace

Task<> get_dataflow(Exchange& exchange, ServerContext& context) {
  const std::shared_ptr view = context.catalog.view();
  const ProjectId project = view->project_named(exchange.path()[2]);
  json::value answer;
  const std::function<void()> describe = [&] { answer = dataflow_of(view->topology, project); };
  co_await context.run_in_background(describe);
  co_await exchange.respond(200, answer);
}

}  // namespace weir::server
