#include "cluster/membership/assignment.hpp"

#include <algorithm>
#include <random>

#include <doctest/doctest.h>

namespace weir::testing {
namespace {

TEST_CASE("partitions are assigned evenly, move no more than they must, and then stay") {
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    const std::size_t members = 1 + random() % 7;
    std::vector<std::optional<std::size_t>> holders(1 + random() % 20);
    for (auto& holder : holders) {
      if (random() % 4 != 0) holder = random() % (1 + random() % members);
    }
    const std::vector<std::size_t> owners = cluster::assign(holders, members, random());

    const std::size_t min_share = holders.size() / members;
    std::size_t could_stay = 0;
    std::size_t crowded = 0;
    for (std::size_t member = 0; member < members; ++member) {
      REQUIRE(std::ranges::count(owners, member) - min_share <= 1);
      const std::size_t held = std::ranges::count(holders, member);
      could_stay += std::min(held, min_share);
      crowded += held > min_share ? 1 : 0;
    }
    std::size_t staying = 0;
    for (std::size_t i = 0; i < owners.size(); ++i) staying += holders[i] == owners[i] ? 1 : 0;
    REQUIRE(staying == could_stay + std::min(crowded, holders.size() % members));
    REQUIRE(cluster::assign({owners.begin(), owners.end()}, members, random()) == owners);
  }
}

}  // namespace
}  // namespace weir::testing
