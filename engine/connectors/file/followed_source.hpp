#pragma once

#include "connectors/common/text_rows.hpp"

namespace weir {

/// Reads a file from its start and then as it grows. When another file takes its name, or it is emptied, that
/// is read from its start.
std::unique_ptr<Source> followed_source(FileChoice choice, TextTarget target,
                                        const ConnectorRequest& request);

}  // namespace weir
