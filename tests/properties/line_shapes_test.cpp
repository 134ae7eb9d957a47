// The fast path for plain lines (see LineShape and PlainBlock) must return the same rows as the general
// readers.
#include <fmt/core.h>

#include "formats/csv/csv_reader.hpp"
#include "formats/json/json_lines_reader.hpp"
#include "properties/random.hpp"
#include "support/memory_file.hpp"
#include "support/memory_log.hpp"
#include "support/read_rows.hpp"

namespace weir::testing {
namespace {

using Cells = std::vector<std::string>;

std::string random_digits(Random& random, std::int64_t max_digits) {
  std::string digits;
  for (std::int64_t left = 1 + random.below(max_digits); left > 0; --left)
    digits += static_cast<char>('0' + random.below(10));
  return digits;
}

std::string random_number(Random& random, bool has_point) {
  const auto max_digits = random.one_of<std::int64_t>({2, 4, 4, 10, 20, 30});
  return (random.one_in(4) ? "-" : "") + random_digits(random, max_digits) +
         (has_point ? "." + random_digits(random, max_digits) : "");
}

std::string random_cell(Random& random, const Type& type) {
  if (random.one_in(12))
    return random.one_of<std::string>({"",
                                       "null",
                                       "NULL",
                                       "NA",
                                       "-",
                                       "true",
                                       "-0",
                                       "-0.0",
                                       "1e3",
                                       "1.",
                                       ".5",
                                       "+1",
                                       " 7",
                                       "7 ",
                                       "x",
                                       "é",
                                       "2147483647",
                                       "-2147483648",
                                       "2147483648",
                                       "9007199254740993",
                                       "-9223372036854775808",
                                       "NaN",
                                       "2024-02-30T10:00:00",
                                       "2024-01-02T10:00:60",
                                       "2024-01-02",
                                       "2262-04-11T23:47:17Z"});
  if (type == Type::Bool) return random.one_in(2) ? "true" : "false";
  if (type == Type::String) return "s" + random_digits(random, 20);
  if (type != Type::Timestamp) return random_number(random, !type.is_integer() && !random.one_in(4));
  return fmt::format("2024-01-02{}09:3{}:{:02}{}{}", random.one_in(9) ? ' ' : 'T', random.below(2),
                     random.below(60), random.one_in(4) ? "" : "." + random_digits(random, 10),
                     random.one_of<std::string>({"", "Z", "Z", "+01:00"}));
}

/// A cell as programs write them, or now and then one with a wrong byte.
std::string plain_cell(Random& random, const Type& type) {
  std::string cell = random.one_in(4) ? "-" : "";
  cell += std::to_string(std::stoll(random_digits(random, type == Type::Long ? 17 : 6)));
  if (!type.is_integer() && !random.one_in(4))
    cell += "." + random_digits(random, type == Type::Double ? 12 : 4);
  if (type == Type::Bool || type == Type::String) cell = random_cell(random, type);
  if (type == Type::Timestamp)
    cell = fmt::format("2024-01-02T09:3{}:{:02}{}{}", random.one_in(20) ? 1 : 0, random.below(60),
                       random.one_in(4) ? "" : "." + random_digits(random, 9), random.one_in(2) ? "Z" : "");
  if (!cell.empty() && random.one_in(40))
    cell[random.below(std::ssize(cell))] =
        random.one_of<char>({'.', '-', '0', '9', ':', '/', ' ', 'Z', '\n'});
  return random.one_in(60) ? random_cell(random, type) : cell;
}

struct Sample {
  Sample(Random& random, bool is_plain) : line_end(random.one_in(3) ? "\r\n" : "\n") {
    const std::vector<Type> types{
        Type::Int,       Type::Long,   Type::Double, Type::decimal(10, 4), Type::decimal(18, 0),
        Type::Timestamp, Type::String, Type::Bool};
    for (std::int64_t left = 1 + random.below(4); left > 0; --left)
      schema.push_back({fmt::format("c{}", schema.size()), random.one_of(types), random.one_in(4)});
    for (Cells& cells : rows) {
      for (const Field& field : schema)
        cells.push_back(is_plain ? plain_cell(random, field.type) : random_cell(random, field.type));
    }
  }

  std::string csv(char delimiter) const {
    std::string text = "other";
    for (const Field& field : schema) text += delimiter + field.name;
    for (const Cells& cells : rows) {
      text += line_end + "x";
      for (const std::string& cell : cells) text += delimiter + cell;
    }
    return text + line_end;
  }

  std::string json(std::string_view other) const {
    std::string text;
    for (const Cells& cells : rows) {
      text += fmt::format(R"({{"other":{})", other);
      for (std::size_t i = 0; i < cells.size(); ++i) {
        const bool is_quoted =
            schema[i].type == Type::String || schema[i].type == Type::Timestamp || cells[i].size() % 7 == 0;
        text += fmt::format(R"(, "{0}": {2}{1}{2})", schema[i].name, cells[i], is_quoted ? "\"" : "");
      }
      text += "}\n";
    }
    return text;
  }

  std::string line_end;
  Schema schema;
  std::array<Cells, 60> rows;
};

template <class Reader, class... TimePart>
Lines outcome_of(const std::string& bytes, const Schema& schema, const TextOptions& options,
                 TimePart... time_part) {
  const RowLayout layout(schema);
  MemoryReader file(bytes, std::string::npos);
  MemoryLog log;
  Reader reader(file, "file", layout, time_part..., log, options);
  Lines rows;
  try {
    rows = read_rows(reader, layout);
  } catch (const Error& error) {
    rows.emplace_back(error.what());
  }
  return rows;
}

Lines csv_outcome(const Sample& sample, char delimiter) {
  TextOptions options;
  options.delimiter = delimiter;
  Lines rows =
      outcome_of<CsvReader>(sample.csv(delimiter), sample.schema, options, std::optional<std::size_t>());
  for (std::string& row : rows) std::ranges::replace(row, delimiter, '|');
  return rows;
}

Lines json_outcome(const Sample& sample, const std::string& other) {
  Lines rows = outcome_of<JsonLinesReader>(sample.json(other), sample.schema, {});
  for (std::string& row : rows) {
    if (const std::size_t at = row.find("\"other\":" + other); at != std::string::npos)
      row.erase(at, 8 + other.size());
  }
  return rows;
}

// Lines with an unusual delimiter, or with an array, have no LineShape, so they go to the general reader.
TEST_CASE("lines read the same on the fast path and with the general reader") {
  for (std::uint64_t seed = 0; seed < 1000; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const bool is_plain = seed % 2 == 0;
    const Sample sample(random, is_plain);
    const auto check_same = [](const Lines& fast, const Lines& general) {
      for (std::size_t i = 0; i < std::min(fast.size(), general.size()); ++i) REQUIRE(fast[i] == general[i]);
      REQUIRE(fast.size() == general.size());
    };
    check_same(csv_outcome(sample, '|'), csv_outcome(sample, '~'));
    if (!is_plain) check_same(json_outcome(sample, "10"), json_outcome(sample, "[]"));
  }
}

TEST_CASE("plain CSV lines are read in blocks, where the processor can") {
  const RowLayout layout(
      Schema{{"time", Type::Timestamp}, {"symbol", Type::String}, {"price", Type::Double}});
  std::string text = "time,symbol,price\r\n";
  for (int i = 0; i < 1000; ++i) text += fmt::format("2024-01-02T09:{:02}:00.5Z,S{},{}.25\r\n", i / 20, i, i);
  MemoryReader file(text, std::string::npos);
  MemoryLog log;
  CsvReader reader(file, "file", layout, std::nullopt, log, {});
  reader.await_header();
  Arena arena;
  std::size_t rows_in_blocks = 0;
  for (std::size_t rows = 0; rows < 1000;) {
    const std::size_t count = reader.peek_block(100, arena).count;
    REQUIRE(count <= 100);
    if (count != 0) reader.take_block(count);
    REQUIRE((count != 0 || reader.next(arena) != nullptr));
    rows += std::max<std::size_t>(count, 1);
    rows_in_blocks += count;
  }
  // The first hundred or so are read one by one, to settle what a decimal point means.
  if (boundary_finders().size() > 1) CHECK(rows_in_blocks > 850);
}

}  // namespace
}  // namespace weir::testing
