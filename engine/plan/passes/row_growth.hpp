// Rejects plans that would copy each row an excessive number of times.
#pragma once

#include "base/diagnostics.hpp"
#include "plan/plan.hpp"

namespace weir::plan {

/// Reports a plan that is certain to multiply a row past the limit, as when each WITH is the UNION ALL of the
/// previous one with itself. Growth that depends on conditions or on feedback is limited at run time instead.
void refuse_multiplied_rows(const Plan& plan, Diagnostics& diagnostics);

}  // namespace weir::plan
