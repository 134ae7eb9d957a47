// Compiles a project's SQL into a plan.
#pragma once

#include "base/log.hpp"
#include "plan/planner.hpp"
#include "weir/options.hpp"

namespace weir {

/// Plans a project, but leaves plan::check_time to the caller, who knows the project's publishers. Returns
/// null if `diagnostics` has errors.
std::shared_ptr<const plan::Plan> plan_of(const plan::PlanRequest& request, FileSystem& files,
                                          Diagnostics& diagnostics);

/// Compiles a project that has no bindings to other projects, and logs its warnings. Throws a DiagnosticError
/// with all its errors.
std::shared_ptr<const plan::Plan> compile_standalone(const plan::PlanRequest& request, FileSystem& files,
                                                     Log& log, ClockKind clock = ClockKind::Event);

}  // namespace weir
