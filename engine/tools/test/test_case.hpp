#pragma once

#include "base/log.hpp"
#include "plan/planner.hpp"

namespace weir::tools {

/// Runs the request's test, and gives the report of its first step that fails. Throws a diagnostic if it
/// cannot run.
std::optional<std::string> failure_of_test(const plan::PlanRequest& request, FileSystem& files, Log& log);

}  // namespace weir::tools
