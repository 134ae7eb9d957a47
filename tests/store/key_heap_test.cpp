#include "store/key_heap.hpp"

#include <algorithm>
#include <numeric>
#include <random>
#include <set>

#include <doctest/doctest.h>

namespace weir::testing {
namespace {

TEST_CASE("a key heap gives the first slots in order while slots come and go") {
  std::mt19937 random(1);
  std::set<Slot, std::greater<>> model{7, 3, 150, 0};
  KeyHeap heap({7, 3, 150, 0}, std::greater<>());
  for (int step = 0; step < 5000; ++step) {
    const Slot slot = step % 3 == 0 && !model.empty() ? *model.begin() : random() % 300;
    if (model.erase(slot) != 0) {
      heap.erase(slot);
    } else {
      model.insert(slot);
      heap.insert(slot);
    }
    const std::size_t count = random() % 200;
    std::vector<Slot> expected(model.begin(), model.end());
    expected.resize(std::min(count, expected.size()));
    REQUIRE(heap.first(count) == expected);
  }
}

TEST_CASE("reading a key heap takes as few comparisons in a large table as in a small one") {
  for (const std::size_t size : {100, 100'000}) {
    std::vector<Slot> slots(size);
    std::iota(slots.begin(), slots.end(), 0);
    std::ranges::shuffle(slots, std::mt19937(1));
    std::size_t comparisons = 0;
    KeyHeap heap(slots, [&](Slot a, Slot b) { return ++comparisons, a < b; });
    CHECK(comparisons <= 2 * size);
    comparisons = 0;
    heap.erase(0);
    CHECK(comparisons <= 40);
    comparisons = 0;
    CHECK(heap.first(3) == std::vector<Slot>{1, 2, 3});
    CHECK(comparisons <= 15);
  }
}

}  // namespace
}  // namespace weir::testing
