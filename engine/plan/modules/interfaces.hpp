// Checks a module against the interfaces that it IMPLEMENTS.
#pragma once

#include "base/diagnostics.hpp"
#include "plan/graph_builder.hpp"
#include "plan/module_scope.hpp"

namespace weir::plan {

/// Checks that a fully planned module has each of the interface's streams, in the same role and with at least
/// the same columns. `where` is the interface's name in IMPLEMENTS.
void check_interface(const Interface& interface, const Location& where, const ModuleScope& module,
                     const Plan& plan);

}  // namespace weir::plan
