#pragma once

#include "base/log.hpp"
#include "plan/planner.hpp"
#include "weir/options.hpp"

namespace weir {

/// Plans a project and leaves the check of its times to the caller, who knows its publishers. Gives nothing
/// if `diagnostics` has errors.
std::shared_ptr<const plan::Plan> plan_of(const plan::PlanRequest& request, FileSystem& files,
                                          Diagnostics& diagnostics);

/// Compiles a project that stands alone, and logs its warnings. Throws a DiagnosticError that has all its
/// errors.
std::shared_ptr<const plan::Plan> compile_alone(const plan::PlanRequest& request, FileSystem& files, Log& log,
                                                ClockKind clock = ClockKind::Event);

}  // namespace weir
