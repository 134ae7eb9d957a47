#include "schema/binding_rules.hpp"

#include "schema/widening.hpp"
#include "support/messages.hpp"

namespace weir::testing {
namespace {

using Sources = std::vector<std::optional<std::size_t>>;

Schema trades() { return {{"symbol", Type::String}, {"price", Type::Double}, {"size", Type::Int}}; }

TEST_CASE("within a project, a superset in any order connects") {
  CHECK(superset_faults({{"size", Type::Int}, {"symbol", Type::String}}, trades()).empty());
}

TEST_CASE("within a project, each missing or retyped column is a fault, even one that would widen") {
  CHECK(superset_faults({{"size", Type::Long}, {"Price", Type::Double}, {"venue", Type::String}}, trades()) ==
        Lines{"column 'size' is int, but must be long",
              "column 'Price', double, is missing, though there is 'price'",
              "column 'venue', string, is missing"});
}

TEST_CASE("across projects, columns match by name and type, and the rest are dropped or filled") {
  const ColumnMapping mapping = map_columns(trades(), {{"price", Type::Double},
                                                       {"note", Type::String, false, "unused"},
                                                       {"venue", Type::String, true, "X"},
                                                       {"id", Type::Long, true},
                                                       {"symbol", Type::String, true}});
  CHECK(mapping.sources == Sources{1, {}, {}, {}, 0});
  CHECK(mapping.dropped == Lines{"size"});
  CHECK(mapping.nulled == Lines{"note"});
  CHECK(mapping.defaulted == Lines{"venue"});
  CHECK(mapping.unfilled == Lines{"id"});
  CHECK(mapping.near_misses.empty());
}

TEST_CASE("across projects, another type or letter case is a near miss and does not match") {
  const ColumnMapping mapping = map_columns(trades(), {{"size", Type::Long}, {"Price", Type::Double}});
  CHECK(mapping.sources == Sources(2));
  CHECK(mapping.near_misses ==
        Lines{"column 'size' is int in the publisher but long in the subscriber",
              "column 'Price', double, differs in letter case from the publisher's 'price', double"});
}

TEST_CASE("only numbers and NULL widen") {
  CHECK(common_type(Type::Int, Type::Long) == Type::Long);
  CHECK(common_type(Type::Double, Type::Long) == Type::Double);
  CHECK(common_type(Type::Null, Type::String) == Type::String);
  CHECK_FALSE(common_type(Type::Long, Type::Timestamp));
  CHECK_FALSE(common_type(Type::Bool, Type::Int));
  CHECK_FALSE(widens_to(Type::Long, Type::Int));
}

}  // namespace
}  // namespace weir::testing
