// Registers the connectors and formats that need no network library.
#pragma once

#include "runtime/config/connector_request.hpp"

namespace weir {

/// Adds files, generated trades, and the built-in formats, except under names that the registry has already.
void add_file_connectors(Registry& registry);
/// A registry with only those.
const Registry& file_connectors();

/// Adapts a function of a ConnectorRequest to the registry.
template <auto Make>
auto from_request(const ConnectorSetup& setup) {
  return Make(ConnectorRequest::of(setup));
}

}  // namespace weir
