#pragma once

#include "base/diagnostics.hpp"
#include "plan/plan.hpp"

namespace weir::plan {

/// Reports a plan that is sure to multiply a row past the limit, as when each WITH is the UNION ALL of the
/// one before with itself. Growth that depends on conditions or on feedback meets limits when it runs.
void refuse_multiplied_rows(const Plan& plan, Diagnostics& diagnostics);

}  // namespace weir::plan
