#include "plan/planner.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "plan/modules/module_planner.hpp"
#include "plan/passes/as_of_alignment.hpp"
#include "plan/passes/completion.hpp"
#include "plan/passes/path_to_writes.hpp"
#include "plan/passes/row_growth.hpp"
#include "plan/passes/run_order.hpp"
#include "plan/passes/simplify.hpp"
#include "plan/passes/stream_sources.hpp"

namespace weir::plan {

namespace {

// Two counters for one stream would give the same ids.
void refuse_second_counters(const Plan& plan, Diagnostics& diagnostics) {
  std::set<std::string_view> numbered;
  for (const Node& node : plan.nodes) {
    const std::optional<std::size_t> frame = node.frame_of_ids();
    if (frame && !numbered.insert(node.target).second)
      diagnostics.error(node.as<Over>()->frames[*frame].where,
                        fmt::format("another SELECT already calls next_id() for {}", node.target),
                        "merge the rows first, and then give them ids");
  }
}

}  // namespace

void complete_plan(Plan& plan, Diagnostics& diagnostics, const std::function<void()>& find_waits) {
  put_in_run_order(plan, diagnostics);
  if (diagnostics.has_errors()) return;
  record_sources(plan);
  align_as_of_joins(plan, diagnostics);
  simplify(plan);
  find_waits();
  merge_frames(plan);
  refuse_multiplied_rows(plan, diagnostics);
  refuse_second_counters(plan, diagnostics);
  find_paths_to_writes(plan, diagnostics);
}

void refuse_top_n_of_tables(const Plan& plan, Diagnostics& diagnostics) {
  for (const Node& node : plan.nodes) {
    const auto* top_n = node.as<TopN>();
    if (top_n == nullptr || top_n->scope != TopN::Scope::Table) continue;
    diagnostics.error(top_n->where,
                      "a query that follows a table gives only what changes, and takes no ORDER BY or LIMIT",
                      "list(x ORDER BY y)[1:5] gives the top five");
  }
}

std::optional<Plan> plan_project(const PlanRequest& request, FileSystem& files,
                                 const ConstantEvaluator& evaluator, Diagnostics& diagnostics) {
  GraphBuilder graph(request.project);
  StreamBinder binder(graph);
  ModuleFiles modules(files, request.module_path, request.registry, diagnostics);
  Declarations declarations(modules, evaluator, diagnostics);
  PlanningContext context{request, graph, binder, modules, declarations, evaluator, diagnostics};
  const ast::Test* test = request.test;
  plan_top_module(
      context, test != nullptr && test->module ? modules.find(*test->module) : modules.add(request.module));
  if (diagnostics.has_errors()) return std::nullopt;

  binder.resolve_uris(diagnostics);
  Plan plan = std::move(graph.plan());
  plan.files = modules.paths();
  complete_plan(plan, diagnostics, [&] {
    if (!request.is_of_release_0_3) find_completions(plan, TimeBounds(plan, evaluator), diagnostics);
  });
  refuse_top_n_of_tables(plan, diagnostics);
  for (Table& table : plan.tables) {
    if (test != nullptr) table.store.text = kMemoryStore;
    const std::string& store = table.store.text;
    if (store == kMemoryStore || std::ranges::count(request.stores, store) != 0) continue;
    diagnostics.error(table.store.where, fmt::format("there is no store '{}'", store),
                      "a config names its stores, and with no STORE a table is kept in memory");
  }
  if (diagnostics.has_errors()) return std::nullopt;
  return plan;
}

}  // namespace weir::plan
