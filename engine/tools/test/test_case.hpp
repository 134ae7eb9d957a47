// Runs one TEST block against a new executor.
#pragma once

#include "base/log.hpp"
#include "plan/planner.hpp"

namespace weir::tools {

/// Runs `request.test`. Returns the report of its first failing step, or nothing if it passes. Throws a
/// diagnostic if the test cannot run.
std::optional<std::string> failure_of_test(const plan::PlanRequest& request, FileSystem& files, Log& log);

}  // namespace weir::tools
