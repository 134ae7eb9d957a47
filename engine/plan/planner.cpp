#include "plan/planner.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "plan/module_planner.hpp"
#include "plan/run_order.hpp"
#include "plan/simplify.hpp"
#include "plan/table_order.hpp"

namespace weir::plan {

void complete_plan(Plan& plan, Diagnostics& diagnostics) {
  put_in_run_order(plan, diagnostics);
  if (diagnostics.has_errors()) return;
  simplify(plan);
  find_ways_to_writes(plan, diagnostics);
}

std::optional<Plan> plan_project(const PlanRequest& request, FileSystem& files,
                                 const ConstantEvaluator& evaluator, Diagnostics& diagnostics) {
  GraphBuilder graph(request.project);
  Wiring wiring(graph);
  ModuleFiles modules(files, request.module_path, request.registry, diagnostics);
  Declarations declarations(modules, evaluator, diagnostics);
  ProjectParts parts{request, graph, wiring, modules, declarations, evaluator, diagnostics};
  plan_top_module(parts, modules.add(request.module));
  if (diagnostics.has_errors()) return std::nullopt;

  wiring.resolve_uris(diagnostics);
  Plan plan = std::move(graph.plan());
  plan.files = modules.paths();
  complete_plan(plan, diagnostics);
  for (const Table& table : plan.tables) {
    const std::string& store = table.store.text;
    if (store == kMemoryStore || std::ranges::count(request.stores, store) != 0) continue;
    diagnostics.error(table.store.where, fmt::format("there is no store '{}'", store),
                      "a config names its stores, and with no STORE a table is kept in memory");
  }
  if (diagnostics.has_errors()) return std::nullopt;
  return plan;
}

}  // namespace weir::plan
