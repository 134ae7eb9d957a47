// Checks the two binding rules, within a project and across projects, on random pairs of schemas. The model
// maps columns by name.
#include "formats/json/json_row.hpp"
#include "properties/random_values.hpp"
#include "runtime/run_fixture.hpp"
#include "support/row_text.hpp"
#include "support/value_lines.hpp"

namespace weir::testing {
namespace {

struct Pair {
  explicit Pair(Random& random) {
    for (char name = 'a'; name < 'k'; ++name) {
      const Field field{std::string(1, name), random_type(random)};
      const auto add = [&](Schema& schema, const Field& added) {
        schema.insert(schema.begin() + random.below(std::ssize(schema) + 1), added);
      };
      const bool is_wanted = name == 'a' || random.one_in(2);
      if (is_wanted) add(narrow, field);
      if (name == 'a' || !random.one_in(20))
        add(wide, name != 'a' && random.one_in(20) ? Field{field.name, random_type(random)} : field);
    }
  }

  Schema wide;
  Schema narrow;
};

std::optional<std::size_t> match_in(const Schema& schema, const Field& wanted) {
  const auto index = find_field(schema, wanted.name);
  return index && schema[*index].type.name() == wanted.type.name() ? index : std::nullopt;
}

std::vector<Value> by_name(const std::vector<Value>& row, const Schema& from, const Schema& to) {
  std::vector<Value> mapped;
  for (const Field& field : to)
    mapped.push_back(match_in(from, field) ? row[*match_in(from, field)] : Value());
  return mapped;
}

std::string json_line(const std::vector<Value>& values, const Schema& schema) {
  const RowLayout layout(schema);
  return json_row(layout, row_of(layout, values).data()) + "\n";
}

// A project whose module emits each input row twice: once with only the columns that it names, and once with
// all the other columns captured and held by a join.
Sources bound_within(const Pair& pair) {
  const std::string narrow = declaration_of(pair.narrow);
  return {{{"main.sql",
            fmt::format(
                "CREATE INPUT STREAM T {0}; CREATE OUTPUT STREAM Named {0}; CREATE OUTPUT STREAM Whole {0};"
                "LOAD MODULE 'm' AS m INPUT In = T, All = T OUTPUT Named = Named, Whole = Whole;",
                declaration_of(pair.wide))},
           {"m.sql", fmt::format("CREATE SCHEMA Narrow {}; CREATE INPUT STREAM In Narrow;"
                                 "CREATE INPUT STREAM All (rest @rest) IMPLEMENTS Narrow;"
                                 "CREATE OUTPUT STREAM Named AS SELECT * FROM In;"
                                 "CREATE OUTPUT STREAM Whole AS SELECT r.* EXCLUDE (rest), last(r.rest) OVER "
                                 "(ROWS 2 PRECEDING) AS rest"
                                 "  FROM In l ASOF JOIN All r ON true;",
                                 narrow)}}};
}

TEST_CASE("within a project, a superset connects by name, and anything else is refused with every fault") {
  std::map<bool, int> pairs_by_refusal;
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    Random random(seed);
    const Pair pair(random);
    INFO("seed ", seed, ": ", declaration_of(pair.wide), " to ", declaration_of(pair.narrow));
    const std::string refusal = error_of([&] { compile(bound_within(pair)); });
    bool is_refused = false;
    for (const Field& field : pair.narrow) {
      const bool is_named = refusal.find("column '" + field.name + "'") != std::string::npos;
      REQUIRE_MESSAGE(is_named == !match_in(pair.wide, field), refusal);
      is_refused |= is_named;
    }
    ++pairs_by_refusal[is_refused];
    if (is_refused) continue;
    Driver driver(compile(bound_within(pair)), kModes[seed % 3]);
    for (int i = 0; i < 8; ++i) {
      const std::vector<Value> row = random_row(random, pair.wide);
      const std::vector<Value> named = by_name(by_name(row, pair.wide, pair.narrow), pair.narrow, pair.wide);
      REQUIRE(lines_of(driver.push("T", row)) ==
              Lines{"Named " + line_of(named, pair.wide), "Whole " + line_of(row, pair.wide)});
    }
  }
  CHECK(pairs_by_refusal[true] > 30);
  CHECK(pairs_by_refusal[false] > 30);
}

TEST_CASE("across projects, columns map by name and type, and the rest are NULL") {
  for (std::uint64_t seed = 0; seed < 80; ++seed) {
    Random random(seed);
    Pair pair(random);
    const Schema& published = seed % 2 == 0 ? pair.wide : pair.narrow;
    const Schema& wanted = seed % 2 == 0 ? pair.narrow : pair.wide;
    INFO("seed ", seed, ": ", declaration_of(published), " to ", declaration_of(wanted));
    std::string lines;
    std::string expected;
    for (int i = 0; i < 10; ++i) {
      const std::vector<Value> row = random_row(random, published);
      lines += json_line(row, published);
      expected += json_line(by_name(row, published, wanted), wanted);
    }
    RunFixture run;
    run.add_project("p", "CREATE INPUT STREAM T " + declaration_of(published));
    run.add_project("s", "CREATE INPUT STREAM T " + declaration_of(wanted), "bindings.T = 'weir:/p/T'");
    run.add_source("p/T", lines, "jsonl");
    run.add_sink("s/T", "out.jsonl");
    CHECK(run.run().failures.empty());
    REQUIRE(run.folder.read("out.jsonl") == expected);
  }
}

}  // namespace
}  // namespace weir::testing
