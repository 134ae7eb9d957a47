#pragma once

#include <map>

#include "base/diagnostics.hpp"
#include "plan/plan.hpp"

namespace weir::plan {

/// What a column has to do with its row's time. Each role implies the one before.
enum class TimeRole { None, FollowsTime, HoldsTime };

struct TimeFacts {
  bool has_source_of_time = false;
  /// By node, for each part of its rows.
  std::map<NodeId, std::vector<TimeRole>> roles;
};

/// Operators go by a row's time and never by a column. This checks that what they are asked to go by is
/// that time, and that the project has one. `from_publishers` is what other projects' rows bring to the
/// entrances; the result covers every node.
TimeFacts check_time(const Plan& plan, TimeFacts from_publishers, Diagnostics& diagnostics);

}  // namespace weir::plan
