#include "runtime/project_settings.hpp"

#include <fmt/core.h>

#include "base/diagnostics.hpp"

namespace weir {
namespace {

std::int64_t amount_of(const Setting& setting, const Type& type) {
  const std::int64_t amount = std::get<std::int64_t>(setting.as(type));
  if (amount < 0) fail_at(setting.where, fmt::format("{} cannot be negative", setting.key));
  return amount;
}

}  // namespace

ProjectSettings ProjectSettings::from(const Settings& settings) {
  settings.allow_only(
      {"clock", "late", "max_delay", "strict_bindings", "idle", "max_ahead", "busy_poll", "cpu"},
      {"max_memory"});
  ProjectSettings project;
  MachineOptions& machine = project.machine;
  machine.kernels = ir::backend_from_environment();
  if (const Setting* late = settings.find("late"))
    machine.late = late->one_of({"accept", "reject"}) == "accept" ? LatePolicy::Accept : LatePolicy::Reject;
  if (const Setting* delay = settings.find("max_delay"))
    machine.max_delay = amount_of(*delay, Type::Interval);
  if (const Setting* idle = settings.find("idle")) project.idle = amount_of(*idle, Type::Interval);
  if (const Setting* ahead = settings.find("max_ahead"))
    project.max_ahead = amount_of(*ahead, Type::Interval);
  if (const Setting* strict = settings.find("strict_bindings"))
    project.strict_bindings = amount_of(*strict, Type::Bool) != 0;
  if (const Setting* busy = settings.find("busy_poll")) project.busy_poll = amount_of(*busy, Type::Bool) != 0;
  if (const Setting* cpu = settings.find("cpu")) {
    project.cpu = static_cast<int>(amount_of(*cpu, Type::Int));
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
