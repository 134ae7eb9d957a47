#include "api/runtime_config.hpp"

#include <set>

#include <fmt/core.h>

#include "base/text.hpp"

namespace weir::detail {
namespace {

std::vector<plan::NamedText> named_texts(const std::map<std::string, std::string>& texts) {
  std::vector<plan::NamedText> named;
  for (const auto& [name, text] : texts) named.push_back({{name, {}}, text});
  return named;
}

Settings settings_of(const ProjectSpec& project) {
  Settings settings;
  const auto set_interval = [&](const char* key, Interval value) {
    settings.set({key, fmt::format("{}ns", value.count())});
  };
  set_interval("max_delay", project.max_delay);
  set_interval("max_ahead", project.max_ahead);
  if (project.idle) set_interval("idle", *project.idle);
  settings.set({"late", project.late == LatePolicy::Accept ? "accept" : "reject"});
  settings.set({"clock", project.clock == ClockKind::Arrival ? "arrival" : "event"});
  settings.set({"strict_bindings", fmt::format("{}", project.strict_bindings)});
  settings.set({"busy_poll", fmt::format("{}", project.busy_poll)});
  settings.set({"max_partial_matches", std::to_string(project.max_partial_matches)});
  if (project.max_memory) settings.set({"max_memory", std::to_string(*project.max_memory)});
  if (project.cpu) settings.set({"cpu", std::to_string(*project.cpu)});
  return settings;
}

}  // namespace

Config config_of(const std::vector<ProjectSpec>& projects) {
  if (projects.empty()) throw Error("a runtime needs a project");
  Config config;
  std::set<std::string_view> names;
  for (const ProjectSpec& project : projects) {
    if (!names.insert(project.name).second)
      throw Error(fmt::format("two projects are called '{}'", excerpt(project.name)));
    if (project.sql.empty() == project.module.empty())
      throw Error(fmt::format("project '{}' needs either sql or module", excerpt(project.name)));
    config.projects.push_back(
        {{project.name, {}},
         {project.module.empty() ? fmt::format("<{}>", project.name) : project.module, {}},
         named_texts(project.parameters),
         named_texts(project.bindings),
         settings_of(project),
         project.sql.empty() ? std::nullopt : std::optional(project.sql)});
  }
  return config;
}

}  // namespace weir::detail
