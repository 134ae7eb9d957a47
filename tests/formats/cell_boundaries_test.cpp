#include "formats/csv/cell_boundaries.hpp"

#include <array>
#include <random>

#include <doctest/doctest.h>

namespace weir::testing {
namespace {

TEST_CASE("every finder of CSV cell boundaries agrees with a plain loop") {
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    const char delimiter = ",;\t|"[round % 4];
    std::array<char, 64> bytes{};
    std::uint64_t expected = 0;
    for (std::size_t i = 0; i < bytes.size(); ++i) {
      const auto byte = static_cast<unsigned char>(random() % 4 == 0 ? delimiter + random() % 2 : random());
      bytes[i] = static_cast<char>(byte);
      if (bytes[i] == delimiter || byte == '"' || byte < ' ' || byte >= 0x80)
        expected |= std::uint64_t{1} << i;
    }
    for (const BoundaryFinder find : boundary_finders()) REQUIRE(find(bytes.data(), delimiter) == expected);
  }
}

}  // namespace
}  // namespace weir::testing
