#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace weir::nexmark {

/// The row with that id, or null. Ids rise in each list of Events.
template <class Struct>
const Struct* find_by_id(const std::vector<Struct>& rows, std::int64_t id) {
  const auto found = std::ranges::lower_bound(rows, id, {}, &Struct::id);
  return found != rows.end() && found->id == id ? &*found : nullptr;
}

}  // namespace weir::nexmark
