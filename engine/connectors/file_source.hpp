#pragma once

#include <memory>

#include "runtime/connector.hpp"

namespace weir {

/// Reads a CSV file, or standard input, to its end. `open` waits for the header.
std::unique_ptr<Source> file_source(const ConnectorRequest& request);

}  // namespace weir
