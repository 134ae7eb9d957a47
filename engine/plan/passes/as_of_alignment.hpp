// Turns the offsets of as-of joins into delays.
#pragma once

#include "base/diagnostics.hpp"
#include "plan/plan.hpp"

namespace weir::plan {

/// An as-of join pairs rows by the clock. So this puts a Delay before one of its sides, by which a left row
/// arrives together with the right rows of its time plus the offset. The length allows for the delays that
/// the rows have passed already, as in a chain of such joins. The nodes must be in run order.
void align_as_of_joins(Plan& plan, Diagnostics& diagnostics);

}  // namespace weir::plan
