#include "functions/aggregate/binned_sum.hpp"

#include <cmath>
#include <random>

#include <doctest/doctest.h>

namespace weir::testing {
namespace {

TEST_CASE("values of any size that have left a binned sum leave no trace") {
  std::mt19937_64 random(3);
  for (int round = 0; round < 200; ++round) {
    BinnedSum exact;
    SlidingSum sum;
    const auto change = [&](double value, std::int32_t step) {
      exact.change(value, step);
      SlidingSum::change(&sum, value, step);
    };
    // The values that stay are small whole multiples of one unit, so a double holds their sum exactly.
    const double unit = std::ldexp(1, static_cast<int>(random() % 2070) - 1074);
    double expected = 0;
    std::vector<double> passing;
    for (int i = 0; i < 50; ++i) {
      const double stays = (static_cast<double>(random() % 2001) - 1000) * unit;
      expected += stays;
      change(stays, 1);
      passing.push_back(std::ldexp(std::uniform_real_distribution(-1.0, 1.0)(random),
                                   static_cast<int>(random() % 2098) - 1074));
      change(passing.back(), 1);
    }
    for (const double value : passing) change(value, -1);
    exact.refresh(sum);
    CHECK(SlidingSum::total(&sum) == expected);
    CHECK_FALSE(sum.is_stale());
  }
}

}  // namespace
}  // namespace weir::testing
