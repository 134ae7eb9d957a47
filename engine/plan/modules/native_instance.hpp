#pragma once

#include "plan/graph_builder.hpp"
#include "plan/module_scope.hpp"
#include "plan/modules/module_files.hpp"

namespace weir::plan {

/// Once the declarations of a native module are planned, puts its C++ between their streams. `first_node` is
/// the first that they made.
void add_native_instance(GraphBuilder& graph, const ModuleFile& module, const ModuleScope& scope,
                         const Location& loaded_at, NodeId first_node);

}  // namespace weir::plan
