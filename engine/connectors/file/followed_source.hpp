// The `file` source with `follow = true`, which works like `tail -F`.
#pragma once

#include "connectors/common/file_choice.hpp"

namespace weir {

/// Reads a file from its start and then as it grows. When the file is replaced or emptied, reading starts
/// again at the beginning.
std::unique_ptr<Source> followed_source(FileChoice choice, const ConnectorRequest& request);

}  // namespace weir
