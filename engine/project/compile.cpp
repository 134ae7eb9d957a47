#include "project/compile.hpp"

#include "lower/expressions.hpp"
#include "plan/passes/time_check.hpp"

namespace weir {

std::shared_ptr<const plan::Plan> plan_of(const plan::PlanRequest& request, FileSystem& files,
                                          Diagnostics& diagnostics) {
  auto plan = plan::plan_project(request, files, lower::evaluate_constant, diagnostics);
  for (const plan::NamedText& parameter : request.parameters) diagnostics.mask(parameter.text);
  return plan ? std::make_shared<const plan::Plan>(std::move(*plan)) : nullptr;
}

std::shared_ptr<const plan::Plan> compile_standalone(const plan::PlanRequest& request, FileSystem& files,
                                                     Log& log, ClockKind clock) {
  Diagnostics diagnostics;
  auto plan = plan_of(request, files, diagnostics);
  diagnostics.throw_if_errors();
  for (const plan::ExternalBinding& binding : plan->external_bindings)
    plan::fail_no_other_project(binding.other, plan->project, binding.where);
  plan::check_time(*plan, {clock == ClockKind::Arrival || request.test != nullptr, {}}, diagnostics);
  diagnostics.throw_if_errors();
  for (const std::string& warning : diagnostics.warnings()) log.diagnostic(warning);
  return plan;
}

}  // namespace weir
