// Adds the plan nodes of a native module, which is one written in C++.
#pragma once

#include "plan/graph_builder.hpp"
#include "plan/module_scope.hpp"
#include "plan/modules/module_files.hpp"

namespace weir::plan {

/// Adds a NativeInstance between the input and output streams of a native module, once its declarations are
/// planned. `first_node` is the first node that those declarations added.
void add_native_instance(GraphBuilder& graph, const ModuleFile& module, const ModuleScope& scope,
                         const Location& loaded_at, NodeId first_node);

}  // namespace weir::plan
