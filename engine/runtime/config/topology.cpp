#include "runtime/config/topology.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "plan/passes/fingerprint.hpp"

namespace weir {

std::string Topology::publisher_uri(const Binding& binding) const {
  return plan(binding.publisher).uri_of(binding.stream);
}

std::string Topology::subscriber_uri(const Binding& binding) const {
  const plan::Plan& subscriber = plan(binding.subscriber);
  return subscriber.uri_of(subscriber.inputs[binding.input].stream);
}

std::string Topology::describe(const Binding& binding) const {
  return fmt::format("{} -> {}: {}", publisher_uri(binding), subscriber_uri(binding),
                     binding.columns.changes());
}

bool has_same_bindings(const Topology& a, const Topology& b, ProjectId publisher, ProjectId subscriber) {
  const auto described = [&](const Topology& topology) {
    std::vector<std::pair<std::string, Value>> facts;
    for (const Binding& binding : topology.bindings) {
      if (binding.publisher != publisher || binding.subscriber != subscriber) continue;
      const plan::Input& input = topology.plan(subscriber).inputs[binding.input];
      facts.emplace_back(
          fmt::format("{} {} {} {}", topology.publisher_uri(binding), topology.subscriber_uri(binding),
                      binding.checks_max_ahead, input.time_column.value_or(SIZE_MAX)),
          Value());
      for (const Schema* schema : {&topology.plan(publisher).schema_of(binding.stream),
                                   &topology.plan(subscriber).schema_of(input.stream)}) {
        facts.emplace_back(
            std::to_string(plan::with_computed(plan::fingerprint_of(*schema),
                                               topology.plan(subscriber).streams[input.stream].computed)),
            Value());
        for (const Field& field : *schema) facts.emplace_back(field.name, field.default_value);
      }
    }
    return facts;
  };
  return described(a) == described(b);
}

void check_bound_columns(const Topology& next, ProjectId publisher, const plan::Plan& old_code,
                         Log& warnings) {
  Diagnostics diagnostics;
  for (const Binding& binding : next.bindings) {
    if (binding.publisher != publisher) continue;
    const auto old_stream = old_code.find_stream(next.plan(publisher).streams[binding.stream].path);
    if (!old_stream) continue;
    const plan::Plan& subscriber = next.plan(binding.subscriber);
    const Schema wanted = subscriber.stored_schema_of(subscriber.inputs[binding.input].stream);
    const ColumnMapping before = map_columns(old_code.schema_of(*old_stream), wanted);
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      if (!before.sources[i] || binding.columns.sources[i]) continue;
      const bool is_nulled = std::ranges::count(binding.columns.nulled, wanted[i].name) != 0;
      const std::string cause = fmt::format(
          "{} -> {}: the new code no longer fills the column '{}', which {}", next.publisher_uri(binding),
          next.subscriber_uri(binding), wanted[i].name, is_nulled ? "becomes NULL" : "takes its DEFAULT");
      if (next.projects[binding.subscriber].settings.strict_bindings) {
        diagnostics.error({}, cause,
                          "strict_bindings is set, so first take the column out of the subscriber");
      } else {
        diagnostics.warning({}, cause, "columns match only by exact name and type");
      }
    }
  }
  diagnostics.throw_if_errors();
  for (const std::string& warning : diagnostics.warnings()) warnings.diagnostic(warning);
}

}  // namespace weir
