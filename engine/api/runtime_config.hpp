// Turns the ProjectSpecs of a runtime that is built in code into a Config.
#pragma once

#include "runtime/config/config.hpp"
#include "weir/runtime.hpp"

namespace weir::detail {

/// Returns the config that is equivalent to `projects`.
Config config_of(const std::vector<ProjectSpec>& projects);

}  // namespace weir::detail
