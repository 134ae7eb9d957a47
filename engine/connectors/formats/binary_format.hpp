// The format `binary`: Weir's own encoding of a schema and its rows.
#pragma once

#include "weir/format.hpp"

namespace weir {

/// Columns are matched by name and type, as between projects.
Format binary_format();

}  // namespace weir
