#include "formats/csv/csv_writer.hpp"

#include <bit>
#include <cmath>
#include <random>

#include "formats/csv/csv_reader.hpp"
#include "support/memory_file.hpp"
#include "support/memory_log.hpp"
#include "support/messages.hpp"
#include "support/row_text.hpp"

namespace weir::testing {
namespace {

using Rows = std::vector<std::vector<Value>>;

std::string written(const Schema& schema, const Rows& rows,
                    CsvWriter::Audience audience = CsvWriter::Audience::Spreadsheet) {
  const RowLayout layout(schema);
  const CsvWriter writer(layout, audience);
  std::string bytes;
  writer.append_header(bytes);
  for (const auto& values : rows) writer.append_row(bytes, row_of(layout, values).data());
  return bytes;
}

Rows read_back(const Schema& schema, const std::string& bytes) {
  const RowLayout layout(schema);
  MemoryReader file(bytes);
  MemoryLog log;
  CsvReader reader(file, "t.csv", layout, std::nullopt, log);
  Arena arena;
  Rows rows;
  while (true) {
    while (const std::byte* row = reader.next(arena)) rows.push_back(layout.read(row));
    if (reader.at_end()) return rows;
    reader.fill();
  }
}

std::string random_string(std::mt19937_64& random) {
  const Lines pieces{"a", "NULL", " ", "\t", ",", "\"", "\n", "\r", "\f", "é", "\xEF\xBB\xBF", {'\0'}};
  std::string text;
  for (auto count = random() % 4; count > 0; --count) text += pieces[random() % pieces.size()];
  return text;
}

Value random_value(std::mt19937_64& random, const Type& type) {
  if (random() % 4 == 0) return {};
  const auto bits = static_cast<std::int64_t>(random());
  const auto real = std::bit_cast<double>(bits);
  switch (type.kind()) {
    case Type::Bool: return bits & 1;
    case Type::Int: return static_cast<std::int32_t>(bits);
    case Type::Double: return std::isnan(real) ? HUGE_VAL : real;
    case Type::String: return random_string(random);
    default: return bits >> (random() % 64);
  }
}

TEST_CASE("each type is written in its plain form, and NULL as nothing") {
  const Schema schema{{"b", Type::Bool},   {"n", Type::Long},      {"x", Type::Double},
                      {"s", Type::String}, {"t", Type::Timestamp}, {"v", Type::Interval}};
  CHECK(
      written(schema, {{1, -5, 2.0, "IBM", kMillisecond, 90 * kSecond}, {0, {}, std::nan(""), {}, {}, {}}}) ==
      "b,n,x,s,t,v\ntrue,-5,2,IBM,1970-01-01T00:00:00.001Z,90\nfalse,,NaN,,,\n");
}

TEST_CASE("text is quoted only where reading it back needs that") {
  CHECK(written({{"a,b", Type::String}}, {{"a b;'=é"}, {""}, {" a"}, {"a\t"}, {"a\"b"}, {"a\rb"}, {"=1"}},
                CsvWriter::Audience::Program) ==
        "\"a,b\"\na b;'=é\n\"\"\n\" a\"\n\"a\t\"\n\"a\"\"b\"\n\"a\rb\"\n=1\n");
}

TEST_CASE("for a spreadsheet, text that starts like a formula is guarded, and numbers are not") {
  CHECK(written({{"=s", Type::String}, {"n", Type::Long}},
                {{"=A(1,2)", -1}, {"+1", 2}, {"-1+1", 3}, {"@a()", 4}, {"\t=1", 5}, {"a=1", 6}, {"", 7}}) ==
        "'=s,n\n\"'=A(1,2)\",-1\n+1,2\n'-1+1,3\n'@a(),4\n\"'\t=1\",5\na=1,6\n\"\",7\n");
}

TEST_CASE("all that is written reads back unchanged, but for a row that is all NULL") {
  constexpr std::array kKinds{Type::Bool,   Type::Int,    Type::Long,      Type::Double,
                              Type::String, Type::String, Type::Timestamp, Type::Interval};
  std::mt19937_64 random(6);
  for (int round = 0; round < 500; ++round) {
    Schema schema;
    for (auto count = 1 + (random() % 4); count > 0; --count) {
      std::string name = random_string(random) + std::to_string(count);
      // A header that starts with zero bytes is taken for UTF-16.
      std::erase(name, '\0');
      schema.push_back({name, kKinds[random() % kKinds.size()]});
    }
    Rows rows(20);
    for (auto& values : rows) {
      for (const Field& field : schema) values.push_back(random_value(random, field.type));
    }
    const std::string bytes = written(schema, rows);
    std::erase(rows, std::vector<Value>(schema.size()));
    CAPTURE(bytes);
    REQUIRE(read_back(schema, bytes) == rows);
  }
}

}  // namespace
}  // namespace weir::testing
