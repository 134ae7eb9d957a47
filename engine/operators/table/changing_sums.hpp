// Corrects the rounding error in sums of doubles over a table, whose rows leave in any order.
#pragma once

#include <unordered_map>
#include <vector>

#include "functions/aggregate/binned_sum.hpp"
#include "lower/aggregate/aggregation.hpp"

namespace weir {

/// One row that comes and goes can make a sum stale every time. So a large group is rescanned only once, and
/// from then on keeps exact sums from which its ordinary ones are refreshed.
class ChangingSums {
 public:
  explicit ChangingSums(const lower::Aggregation& aggregation) : sums_(aggregation.sums_to_rebuild()) {}

  /// `step` is 1 as the entry joins its group and -1 as it leaves.
  void change(const lower::GroupEntry& entry, std::int32_t step) {
    if (exact_.empty()) return;
    if (const auto found = exact_.find(entry.group); found != exact_.end())
      change(found->second, entry, step);
  }

  void refresh(std::size_t group, std::byte* state, const lower::GroupEntry* first);
  void forget(std::size_t group) { exact_.erase(group); }
  void forget_all() { exact_ = decltype(exact_)(); }

 private:
  void change(std::vector<BinnedSum>& exact, const lower::GroupEntry& entry, std::int32_t step) const;

  const std::vector<lower::SumToRebuild>& sums_;
  std::unordered_map<std::size_t, std::vector<BinnedSum>> exact_;
};

}  // namespace weir
