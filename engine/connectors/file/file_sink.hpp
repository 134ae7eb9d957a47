// The `file` sink.
#pragma once

#include <memory>

#include "runtime/config/connector_request.hpp"

namespace weir {

/// Writes text to a file, or to standard output. A stream's rows are written as they come, and only
/// compression buffers them. A table's rows replace the file at the end. A stream's file may roll over; see
/// Rollover.
std::unique_ptr<Sink> file_sink(const ConnectorRequest& request);

}  // namespace weir
