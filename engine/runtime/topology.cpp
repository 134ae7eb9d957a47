#include "runtime/topology.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace weir {

ProjectId Topology::project_named(std::string_view name, const Location& where) const {
  std::vector<std::string> names;
  for (const CompiledProject& project : projects) {
    if (project.plan->project == name) return names.size();
    names.push_back(project.plan->project);
  }
  fail_at(where, fmt::format("there is no project '{}'", excerpt(name)), suggestion(name, names));
}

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

}  // namespace weir
