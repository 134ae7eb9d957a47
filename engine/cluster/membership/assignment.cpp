#include "cluster/membership/assignment.hpp"

#include <algorithm>

namespace weir::cluster {

std::vector<std::size_t> assign(const std::vector<std::optional<std::size_t>>& holders, std::size_t members,
                                std::size_t favoured) {
  const std::size_t min_share = holders.size() / members;
  std::vector<std::size_t> order;
  for (std::size_t i = 0; i < members; ++i) order.push_back((favoured + i) % members);
  std::ranges::stable_partition(order, [&](std::size_t member) {
    return static_cast<std::size_t>(std::ranges::count(holders, member)) > min_share;
  });
  std::vector<std::size_t> room(members, min_share);
  for (std::size_t i = 0; i < holders.size() % members; ++i) ++room[order[i]];

  std::vector<std::size_t> owners(holders.size(), members);
  for (std::size_t partition = 0; partition < holders.size(); ++partition) {
    if (const auto& holder = holders[partition]; holder && room[*holder] != 0)
      --room[owners[partition] = *holder];
  }
  auto next = order.begin();
  for (std::size_t& owner : owners) {
    if (owner != members) continue;
    while (room[*next] == 0) ++next;
    --room[owner = *next];
  }
  return owners;
}

}  // namespace weir::cluster
