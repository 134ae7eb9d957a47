// Looks up a generated row by its id, for the models of the queries.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace weir::nexmark {

/// Returns the row with that id, or null. The search is binary, as ids rise in each list of Events.
template <class Struct>
const Struct* find_by_id(const std::vector<Struct>& rows, std::int64_t id) {
  const auto found = std::ranges::lower_bound(rows, id, {}, &Struct::id);
  return found != rows.end() && found->id == id ? &*found : nullptr;
}

}  // namespace weir::nexmark
