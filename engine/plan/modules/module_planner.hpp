// Plans the statements of a module, expanding each LOAD into an instance with its own parameters.
#pragma once

#include "plan/modules/declarations.hpp"
#include "plan/modules/stream_binder.hpp"
#include "plan/planner.hpp"

namespace weir::plan {

/// What all the module instances of a project share while they are planned.
struct PlanningContext {
  const PlanRequest& request;
  GraphBuilder& graph;
  StreamBinder& binder;
  ModuleFiles& modules;
  Declarations& declarations;
  const ConstantEvaluator& evaluator;
  Diagnostics& diagnostics;

  /// The stack of modules being loaded, from the top module to the one being planned.
  std::vector<const ModuleFile*> loading = {};
  std::size_t instances = 0;
  bool is_past_a_limit = false;
};

/// Adds the statements of the top module, and of all that it loads, to the graph.
void plan_top_module(PlanningContext& context, const ModuleFile& module);

}  // namespace weir::plan
