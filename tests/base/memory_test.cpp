#include <set>

#include "base/memory/pool.hpp"
#include "support/messages.hpp"

namespace weir::testing {
namespace {

TEST_CASE("what an arena holds stays in place as it grows") {
  Arena arena;
  Lines texts;
  std::vector<std::string_view> copies;
  for (std::size_t size = 0; size < 2'000'000; size = (size * 3 / 2) + 1) {
    copies.push_back(arena.copy(texts.emplace_back(size, static_cast<char>('a' + (size % 26)))));
    CHECK(reinterpret_cast<std::uintptr_t>(copies.back().data()) % 8 == 0);
  }
  CHECK(std::equal(texts.begin(), texts.end(), copies.begin()));
}

TEST_CASE("an arena gives the same memory again after a reset") {
  Arena arena;
  const auto round = [&] {
    arena.reset();
    return std::vector{arena.allocate(3), arena.allocate(5000), arena.allocate(100)};
  };
  const auto first = round();
  CHECK(round() == first);
  CHECK(arena.used() == 8 + 5000 + 104);
}

TEST_CASE("a pool reuses what is released, for sizes of the same class only") {
  Pool pool;
  std::byte* small = pool.allocate(20);
  std::byte* large = pool.allocate(300);
  pool.release(small, 20);
  pool.release(large, 300);
  const std::set<std::byte*> distinct{small, large, pool.allocate(25), pool.allocate(513)};
  CHECK(distinct.size() == 4);
  CHECK(pool.allocate(24) == small);
  CHECK(pool.allocate(512) == large);
  CHECK(pool.allocate(24) != small);
}

}  // namespace
}  // namespace weir::testing
