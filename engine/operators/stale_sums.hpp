#pragma once

#include "functions/sliding_sum.hpp"
#include "lower/aggregation.hpp"

namespace weir {

/// Adds up afresh each of a key's sums that has become stale, from the chain of its entries.
template <class Entry>
void rebuild_stale_sums(const lower::Aggregation& aggregation, std::byte* state, const Entry* first) {
  for (const auto& [offset, argument] : aggregation.sums_to_rebuild()) {
    auto* sum = reinterpret_cast<SlidingSum*>(state + offset);
    if (!sum->is_stale()) continue;
    *sum = {};
    for (const Entry* entry = first; entry != nullptr; entry = entry->next) {
      const auto* bytes = reinterpret_cast<const std::byte*>(entry);
      if (!argument.is_null(bytes)) SlidingSum::change(sum, argument.template load<double>(bytes), 1);
    }
  }
}

}  // namespace weir
