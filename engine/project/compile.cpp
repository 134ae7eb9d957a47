#include "project/compile.hpp"

#include <fmt/core.h>

#include "lower/expressions.hpp"
#include "plan/time_check.hpp"

namespace weir {

std::shared_ptr<const plan::Plan> plan_of(const plan::PlanRequest& request, FileSystem& files,
                                          Diagnostics& diagnostics) {
  auto plan = plan::plan_project(request, files, lower::evaluate_constant, diagnostics);
  return plan ? std::make_shared<const plan::Plan>(std::move(*plan)) : nullptr;
}

std::shared_ptr<const plan::Plan> compile_alone(const plan::PlanRequest& request, FileSystem& files) {
  Diagnostics diagnostics;
  auto plan = plan_of(request, files, diagnostics);
  diagnostics.throw_if_errors();
  for (const plan::Link& link : plan->links) {
    diagnostics.error(link.where, fmt::format("there is no project '{}'", link.other.project),
                      fmt::format("this project stands alone, and is called '{}'", plan->project));
  }
  plan::check_time(*plan, {}, diagnostics);
  diagnostics.throw_if_errors();
  return plan;
}

}  // namespace weir
