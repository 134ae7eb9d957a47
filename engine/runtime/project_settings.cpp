#include "runtime/project_settings.hpp"

#include "base/diagnostics.hpp"

namespace weir {

ProjectSettings ProjectSettings::from(const Settings& settings) {
  settings.allow_only({"clock", "late", "max_delay", "strict_bindings", "idle", "max_ahead", "busy_poll",
                       "cpu", "max_memory", "max_partial_matches"},
                      {});
  ProjectSettings project;
  MachineOptions& machine = project.machine;
  machine.kernels = ir::backend_from_environment();
  if (const Setting* late = settings.find("late"))
    machine.late = late->one_of({"accept", "reject"}) == "accept" ? LatePolicy::Accept : LatePolicy::Reject;
  if (const Setting* delay = settings.find("max_delay")) machine.max_delay = delay->as_amount(Type::Interval);
  if (const Setting* idle = settings.find("idle")) project.idle = idle->as_amount(Type::Interval);
  if (const Setting* ahead = settings.find("max_ahead")) project.max_ahead = ahead->as_amount(Type::Interval);
  if (const Setting* strict = settings.find("strict_bindings")) project.strict_bindings = strict->as_flag();
  if (const Setting* busy = settings.find("busy_poll")) project.busy_poll = busy->as_flag();
  if (const Setting* memory = settings.find("max_memory")) project.max_memory = memory->as_size();
  if (const Setting* most = settings.find("max_partial_matches"))
    machine.max_partial_matches = most->as_amount(Type::Long);
  if (const Setting* cpu = settings.find("cpu")) {
    project.cpu = static_cast<int>(cpu->as_amount(Type::Int));
    project.cpu_at = cpu->where;
  }
  const Setting* clock = settings.find("clock");
  if (clock != nullptr && clock->one_of({"event", "arrival"}) == "arrival") {
    machine.clock = ClockKind::Arrival;
    project.clock_at = clock->where;
    if (machine.max_delay != 0 || project.idle)
      fail_at(clock->where, "the arrival clock takes no max_delay or idle, which are for the event clock");
  }
  return project;
}

}  // namespace weir
