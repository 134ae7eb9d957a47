// Values of random types in files, keys and aggregates.
#include <fmt/core.h>

#include "formats/csv_reader.hpp"
#include "formats/csv_writer.hpp"
#include "formats/json_lines_reader.hpp"
#include "properties/random_values.hpp"
#include "support/memory_file.hpp"
#include "support/read_rows.hpp"
#include "support/value_lines.hpp"

namespace weir::testing {
namespace {

template <class Reader, class... Options>
void check_round_trip(Random& random, const RowLayout& layout, const RowFormatter& formatter,
                      Options... options) {
  std::string bytes;
  Lines expected;
  formatter.append_header(bytes);
  for (std::int64_t id = 0; id < 10; ++id) {
    std::vector<Value> values = random_row(random, layout.schema());
    values.front() = id;
    const std::vector<std::byte> row = row_of(layout, values);
    formatter.append_row(bytes, row.data());
    expected.push_back(row_text(layout, row.data()));
  }
  CAPTURE(bytes);
  MemoryReader file(bytes, 1 + random.below(50));
  MemoryLog log;
  Reader reader(file, "file", layout, options..., log);
  REQUIRE(read_rows(reader, layout) == expected);
  REQUIRE(log.text().empty());
}

TEST_CASE("every type reads back unchanged from CSV and from JSON Lines") {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const RowLayout layout(
        Schema{{"id", Type::Long}, {"x", random_type(random, 3)}, {"y", random_type(random)}});
    check_round_trip<CsvReader>(random, layout, CsvWriter(layout, CsvWriter::Audience::Program),
                                std::nullopt);
    check_round_trip<JsonLinesReader>(random, layout, JsonLinesWriter(layout));
  }
}

// As text, in which values are equal just when they are in one group.
std::string group_of(const Value& value, const Type& type) {
  std::string text = line_of({value}, {{"", type}}) + ",";
  for (const std::string_view zero : {"-0,", "-0]", "-0}"}) {
    for (std::size_t at = 0; (at = text.find(zero)) != std::string::npos;) text.erase(at, 1);
  }
  return text;
}

TEST_CASE("every type is a key, and is kept by first and last") {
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
