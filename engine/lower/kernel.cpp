#include "lower/kernel.hpp"

#include "base/memory/budget.hpp"

namespace weir::lower {
namespace {

std::int64_t run_within_budget(void* context, const void* first, const void* second, void* self) {
  const ir::Code& code = *static_cast<const ir::Code*>(self);
  Budget* const budget = Budget::current();
  if (budget != nullptr) ++budget->kernel_depth;
  const std::int64_t status = code.entry(context, first, second, code.self);
  if (budget != nullptr && --budget->kernel_depth == 0) Budget::check();
  return status;
}

}  // namespace

void Kernel::make_interruptible() {
  entry_ = run_within_budget;
  self_ = owned_objects_.emplace_back(std::make_shared<ir::Code>(code_)).get();
}

}  // namespace weir::lower
