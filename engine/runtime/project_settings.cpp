#include "runtime/project_settings.hpp"

#include "base/diagnostics.hpp"

namespace weir {

ProjectSettings ProjectSettings::from(const Settings& settings) {
  settings.allow_only({"clock", "late", "max_delay", "strict_bindings"},
                      {"idle", "max_ahead", "max_memory", "busy_poll", "cpu"});
  ProjectSettings project;
  project.machine.kernels = ir::backend_from_environment();
  if (const Setting* clock = settings.find("clock")) {
    if (clock->one_of({"event", "arrival"}) == "arrival") fail_unsupported(clock->where, "the arrival clock");
  }
  if (const Setting* late = settings.find("late"))
    project.machine.late =
        late->one_of({"accept", "reject"}) == "accept" ? LatePolicy::Accept : LatePolicy::Reject;
  if (const Setting* delay = settings.find("max_delay")) {
    project.machine.max_delay = std::get<std::int64_t>(delay->as(Type::Interval));
    if (project.machine.max_delay < 0) fail_at(delay->where, "max_delay cannot be negative");
  }
  if (const Setting* strict = settings.find("strict_bindings"))
    project.strict_bindings = std::get<std::int64_t>(strict->as(Type::Bool)) != 0;
  return project;
}

}  // namespace weir
