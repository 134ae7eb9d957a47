// The checks on a recorded source's times that must come before its rows are paced or merged.
#pragma once

#include "runtime/config/project_settings.hpp"
#include "weir/connector.hpp"

namespace weir {

/// Applies ReverseOrderCheck to a file. With `checks_max_ahead`, it also rejects rows that are too far ahead
/// of the wall clock, as one such row would hold back all the rest of its source in the merge.
std::shared_ptr<Source> with_time_checks(std::shared_ptr<Source> source, const ProjectSettings& project,
                                         bool checks_max_ahead, Log& log);

}  // namespace weir
