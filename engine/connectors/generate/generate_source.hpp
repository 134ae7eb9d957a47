// The `generate` source, which makes up trades for demos and benchmarks.
#pragma once

#include <memory>

#include "runtime/config/connector_request.hpp"

namespace weir {

/// The trades depend only on the settings. They fill the stream's columns as a binding's rows would.
std::unique_ptr<Source> generate_source(const ConnectorRequest& request);

}  // namespace weir
