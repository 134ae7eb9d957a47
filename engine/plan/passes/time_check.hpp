// Checks a plan's uses of time, and tracks which columns hold their row's time.
#pragma once

#include <map>

#include "base/diagnostics.hpp"
#include "plan/plan.hpp"

namespace weir::plan {

/// How a column relates to its row's time. A FollowsTime column rises with that time, as window_start does.
/// A TrailsTime column held it before a delay within the project, and a HoldsTime column equals it. Each role
/// implies the one before.
enum class TimeRole { None, FollowsTime, TrailsTime, HoldsTime };

struct TimeFacts {
  bool has_source_of_time = false;
  /// For each node, the role of each part of its rows.
  std::map<NodeId, std::vector<TimeRole>> roles;
};

/// Operators use a row's own time, never a column. This checks that any column which a query names as a time
/// is that time, and that the project has a source of time if it needs one. `from_publishers` describes the
/// rows that other projects send to the external inputs; the result covers every node.
TimeFacts check_time(const Plan& plan, TimeFacts from_publishers, Diagnostics& diagnostics);

}  // namespace weir::plan
