#pragma once

#include <memory>

#include "runtime/connector.hpp"

namespace weir {

/// Writes CSV to a file, or to standard output. `open` writes the header, and no row is held back after
/// `write`, other than by gzip.
std::unique_ptr<Sink> file_sink(const ConnectorRequest& request);

}  // namespace weir
