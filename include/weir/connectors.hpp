// Enables the network connectors, in programs that link weir::connectors.
#pragma once

#include "weir/registry.hpp"

namespace weir {

/// Lets a Runtime use the network: TCP and WebSocket sources and sinks, bindings to daemons, and tables in
/// Redis. They run on a thread that lives as long as the registry's copies do.
void add_connectors(Registry& registry);

}  // namespace weir
