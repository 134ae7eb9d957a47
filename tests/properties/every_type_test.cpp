// Values of random types in keys and aggregates.
#include <fmt/core.h>

#include "properties/random_values.hpp"
#include "support/messages.hpp"
#include "support/value_lines.hpp"

namespace weir::testing {
namespace {

// Returns a text that is equal for two values exactly when GROUP BY puts them in one group.
std::string group_of(const Value& value, const Type& type) {
  std::string text = line_of({value}, {{"", type}}) + ",";
  for (const std::string_view zero : {"-0,", "-0]", "-0}"}) {
    for (std::size_t at = 0; (at = text.find(zero)) != std::string::npos;) text.erase(at, 1);
  }
  return text;
}

TEST_CASE("every type can be a key, and is kept by first and last") {
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    Random random(seed);
    const Schema schema{{"k", random_type(random)}, {"v", random_type(random)}};
    INFO("seed ", seed, ": ", declaration_of(schema));
    Driver driver(compile(fmt::format("CREATE INPUT STREAM T {}; CREATE OUTPUT STREAM O AS"
                                      "  SELECT k, count(*) AS n, first(v) AS first, last(v) AS last, "
                                      "first(last(v)) OVER (PARTITION BY k ROWS 1 PRECEDING) AS before"
                                      "  FROM T GROUP BY k;",
                                      declaration_of(schema))),
                  kModes[seed % 3]);
    std::vector<Value> keys;
    for (int i = 0; i < 6; ++i) keys.push_back(random_value(random, schema[0].type));
    std::map<std::string, std::vector<Value>> groups;
    for (int i = 0; i < 25; ++i) {
      const std::vector<Value> row{random.one_of(keys), random_value(random, schema[1].type)};
      std::vector<Value>& group = groups[group_of(row[0], schema[0].type)];
      group.push_back(row[1]);
      OutputRow found = driver.push("T", row).at(0);
      REQUIRE(group_of(found.values[0], schema[0].type) == group_of(row[0], schema[0].type));
      const std::vector<Value> expected{found.values[0], std::ssize(group), group.front(), group.back(),
                                        group[std::max<std::size_t>(group.size(), 2) - 2]};
      REQUIRE(line_of(found.values, found.schema) == line_of(expected, found.schema));
    }
  }
}

TEST_CASE("min and max of every type agree with least and greatest") {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    Random random(seed);
    const Type type = random_type(random);
    INFO("seed ", seed, ": ", type.name());
    Driver driver(compile(fmt::format(
                      "CREATE INPUT STREAM T (v {0}, a {0}, b {0}, round int); CREATE OUTPUT STREAM O AS"
                      "  SELECT least(v, a, b), min(v) OVER w, min(v) OVER (PARTITION BY round), greatest(v, "
                      "a, b), max(v) OVER w, max(v) OVER (PARTITION BY round)"
                      "  FROM T WINDOW w AS (PARTITION BY round ROWS 2 PRECEDING);",
                      type.name())),
                  kModes[seed % 3]);
    for (std::int64_t round = 0; round < 8; ++round) {
      std::vector<Value> row{{}, {}, {}, round};
      for (int i = 0; i < 3; ++i) {
        row = {random_value(random, type), row[0], row[1], round};
        const std::vector<Value> found = driver.push("T", row).at(0).values;
        for (std::size_t column = 0; column < found.size(); ++column)
          REQUIRE(group_of(found[column], type) == group_of(found[column / 3 * 3], type));
      }
    }
  }
}

}  // namespace
}  // namespace weir::testing
