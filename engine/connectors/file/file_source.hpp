// The `file` source.
#pragma once

#include <memory>

#include "runtime/config/connector_request.hpp"

namespace weir {

/// Reads a file, the files of a glob or standard input to the end. `open` waits for the first header.
std::unique_ptr<Source> file_source(const ConnectorRequest& request);

}  // namespace weir
