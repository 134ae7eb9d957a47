#pragma once

#include "runtime/endpoints/endpoints.hpp"

namespace weir {

/// Has the recorded sources give each row when it is due: `speed` times as fast as their times go by, from
/// the earliest row of any on.
void pace_sources(Endpoints& endpoints, const Topology& topology, double speed);

}  // namespace weir
