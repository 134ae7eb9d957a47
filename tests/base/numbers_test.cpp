#include <doctest/doctest.h>

#include "base/hash.hpp"
#include "base/time/nanos.hpp"

namespace weir::testing {
namespace {

TEST_CASE("shifting a time saturates at either end of the range") {
  CHECK(shifted(5, -7) == -2);
  CHECK(shifted(kEndOfTime - 1, kDay) == kEndOfTime);
  CHECK(shifted(kNoTime + 1, -kDay) == kNoTime);
}

TEST_CASE("the remainder of a time before 1970 is not negative") {
  CHECK(floor_remainder(-1, kMinute) == kMinute - 1);
  CHECK(floor_remainder(-kMinute, kMinute) == 0);
}

TEST_CASE("a fingerprint depends on the order and the boundaries of its parts") {
  const auto of = [](std::string_view a, std::string_view b) { return Fingerprint().add(a).add(b).value(); };
  CHECK(of("ab", "c") != of("a", "bc"));
  CHECK(of("a", "b") != of("b", "a"));
}

}  // namespace
}  // namespace weir::testing
