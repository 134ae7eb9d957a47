#pragma once

#include "plan/query/select_binder.hpp"

namespace weir::plan {

/// A SELECT's work after its FROM: a Group, a Window, both in that order, or a plain Select; and then any
/// Ranking. They have no inputs yet.
std::vector<Node> select_stages(BoundSelect select, const Location& where);

}  // namespace weir::plan
