#include "operators/table/changing_sums.hpp"

namespace weir {
namespace {

constexpr std::size_t kMaxRowsToRescan = 16;

}  // namespace

void ChangingSums::refresh(std::size_t group, std::byte* state, const lower::GroupEntry* first) {
  const auto [found, is_new] = exact_.try_emplace(group, sums_.size());
  std::vector<BinnedSum>& exact = found->second;
  std::size_t rows = 0;
  for (const auto* entry = first; is_new && entry != nullptr; entry = entry->next, ++rows)
    change(exact, *entry, 1);
  for (std::size_t i = 0; i < sums_.size(); ++i) {
    auto& sum = *reinterpret_cast<SlidingSum*>(state + sums_[i].offset);
    if (sum.is_stale()) exact[i].refresh(sum);
  }
  if (is_new && rows <= kMaxRowsToRescan) exact_.erase(found);
}

void ChangingSums::change(std::vector<BinnedSum>& exact, const lower::GroupEntry& entry,
                          std::int32_t step) const {
  const auto* bytes = reinterpret_cast<const std::byte*>(&entry);
  for (std::size_t i = 0; i < sums_.size(); ++i) {
    if (!sums_[i].argument.is_null(bytes)) exact[i].change(sums_[i].argument.load<double>(bytes), step);
  }
}

}  // namespace weir
