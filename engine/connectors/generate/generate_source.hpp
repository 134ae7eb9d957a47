#pragma once

#include <memory>

#include "runtime/connector.hpp"

namespace weir {

/// Seeded, made-up trades, which fill the stream's columns as another project's rows would.
std::unique_ptr<Source> generate_source(const ConnectorRequest& request);

}  // namespace weir
