// Plays recorded sources at the pace of their rows' times.
#pragma once

#include "runtime/endpoints/endpoints.hpp"

namespace weir {

/// Makes the recorded sources emit each row when it is due. Time starts at the earliest row of any source,
/// and passes `speed` times as fast as the wall clock.
void pace_sources(Endpoints& endpoints, const Topology& topology, double speed);

}  // namespace weir
