#include "plan/planner.hpp"

#include "plan/module_planner.hpp"
#include "plan/run_order.hpp"
#include "plan/simplify.hpp"

namespace weir::plan {

std::optional<Plan> plan_project(const PlanRequest& request, FileSystem& files,
                                 const ConstantEvaluator& evaluator, Diagnostics& diagnostics) {
  GraphBuilder graph(request.project);
  Wiring wiring(graph);
  ModuleFiles modules(files, request.module_path, diagnostics);
  Declarations declarations(modules, evaluator, diagnostics);
  ProjectParts parts{request, graph, wiring, modules, declarations, evaluator, diagnostics};
  plan_top_module(parts, modules.add(request.module));
  if (diagnostics.has_errors()) return std::nullopt;

  wiring.resolve_uris(diagnostics);
  Plan plan = std::move(graph.plan());
  plan.files = modules.paths();
  put_in_run_order(plan, diagnostics);
  if (diagnostics.has_errors()) return std::nullopt;
  simplify(plan);
  return plan;
}

}  // namespace weir::plan
