// Enforces max_ahead on the rows of a daemon's files.
#pragma once

#include <memory>

#include "runtime/connector.hpp"

namespace weir {

/// Rejects the source's rows that are too far ahead of the wall clock. That must happen before they are paced
/// or merged by time, where one such row would hold back all the rest of its file.
std::unique_ptr<Source> with_max_ahead(std::unique_ptr<Source> source, Nanos max_ahead);

}  // namespace weir
