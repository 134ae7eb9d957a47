// Enables the network connectors, in programs that link weir::connectors.
#pragma once

#include "weir/registry.hpp"

namespace weir {

/// Lets a Runtime use the network: TCP, WebSocket and NATS sources and sinks, bindings to daemons, and
/// tables in Redis.
void add_connectors(Registry& registry);

}  // namespace weir
