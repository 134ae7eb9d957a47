#pragma once

#include "plan/plan.hpp"

namespace weir::plan {

/// Fills each stream's `sources`. It comes before `simplify`, which lets readers pass a stream by.
void note_sources(Plan& plan);

}  // namespace weir::plan
