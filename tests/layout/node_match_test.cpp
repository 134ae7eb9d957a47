#include "plan/node_match.hpp"

#include <doctest/doctest.h>

namespace weir::testing {
namespace {

TEST_CASE("a match on plan nodes must name every kind, and may have no catch-all") {
  struct Filter {};
  struct Join {};
  struct Added {};
  const auto filter = [](const Filter&) {};
  const auto both = [](plan::AnyOf<Filter, Join>) {};
  const auto anything = [](const auto&) {};
  using Kinds = std::variant<Filter, Join>;
  using Both = std::remove_const_t<decltype(both)>;
  CHECK(plan::kIsExhaustive<Kinds, Both>);
  CHECK_FALSE(plan::kIsExhaustive<Kinds, std::remove_const_t<decltype(filter)>>);
  CHECK_FALSE(plan::kIsExhaustive<std::variant<Filter, Join, Added>, Both>);
  CHECK_FALSE(plan::kIsExhaustive<Kinds, Both, std::remove_const_t<decltype(anything)>>);
}

}  // namespace
}  // namespace weir::testing
