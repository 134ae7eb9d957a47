#pragma once

#include "runtime/connector.hpp"

namespace weir {

/// The sources and sinks that come with Weir.
Registry standard_registry();

}  // namespace weir
