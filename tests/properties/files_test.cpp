// Writes random rows to files, and reads them back in chunks of random sizes.
#include <fmt/core.h>

#include "formats/csv/csv_reader.hpp"
#include "formats/csv/csv_writer.hpp"
#include "formats/json/json_lines_reader.hpp"
#include "formats/json/json_lines_writer.hpp"
#include "properties/random_values.hpp"
#include "support/memory_log.hpp"
#include "support/read_rows.hpp"

namespace weir::testing {
namespace {

/// Returns its bytes in chunks of random sizes. At random it knows its total size, like a file, or does not,
/// like a pipe.
class RandomChunkReader final : public ByteReader {
 public:
  RandomChunkReader(std::string_view bytes, Random& random)
      : rest_(bytes), random_(random), max_chunk_size_(random.one_of<std::int64_t>({2, 9, 200, 100'000})) {
    if (random.one_in(2)) progress_.total = bytes.size();
  }

  std::optional<std::size_t> read(std::span<char> buffer) override {
    if (rest_.empty()) return std::nullopt;
    const std::size_t size =
        rest_.copy(buffer.data(), std::min<std::size_t>(buffer.size(), 1 + random_.below(max_chunk_size_)));
    rest_.remove_prefix(size);
    return size;
  }
  Progress progress() const override { return progress_; }

 private:
  std::string_view rest_;
  Random& random_;
  std::int64_t max_chunk_size_;
  Progress progress_;
};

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
  RandomChunkReader file(bytes, random);
  MemoryLog log;
  Reader reader(file, "file", layout, options..., log);
  REQUIRE(read_rows(reader, layout) == expected);
  REQUIRE(log.text().empty());
}

TEST_CASE("every type reads back unchanged from CSV and from JSON Lines") {
  for (std::uint64_t seed = 0; seed < 400; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    Schema schema{{"id", Type::Long}, {"x", random_type(random, 3)}, {"y", random_type(random)}};
    for (const Type::Kind kind :
         {Type::Bool, Type::Int, Type::Double, Type::String, Type::Timestamp, Type::Interval, Type::Blob})
      schema.push_back({Type(kind).name(), kind});
    schema.push_back({"decimal", random_decimal_type(random)});
    const RowLayout layout(schema);
    check_round_trip<CsvReader>(random, layout, CsvWriter(layout, CsvWriter::Audience::Spreadsheet),
                                std::nullopt);
    check_round_trip<JsonLinesReader>(random, layout, JsonLinesWriter(layout));
  }
}

/// One of the ways in which people save a table.
struct Style {
  explicit Style(Random& random)
      : delimiter(random.one_of<char>({',', ';', '\t', '|'})),
        line_end(random.one_of<std::string>({"\n", "\r\n", "\r"})),
        has_decimal_comma(random.one_in(2)),
        grouping(random.one_of<std::string>({"", " ", "'", has_decimal_comma ? "." : ","})),
        currency(random.one_of<std::string>({"", "$", "EUR "})),
        quotes_all(random.one_in(3)),
        padding(random.one_in(3) ? " " : "") {}

  std::string line(const Lines& cells) const {
    Lines written;
    for (const std::string& cell : cells)
      written.push_back(quotes_all || cell.find(delimiter) != std::string::npos ? '"' + cell + '"' : cell);
    return joined(written, delimiter + padding) + line_end;
  }

  std::string whole(std::int64_t number) const {
    std::string text = std::to_string(number);
    for (std::size_t digits = text.size(); digits > 3;) text.insert(digits -= 3, grouping);
    return text;
  }

  std::string price(std::int64_t cents) const {
    return fmt::format("{}{}{}{:02}", currency, whole(cents / 100), has_decimal_comma ? ',' : '.',
                       cents % 100);
  }

  char delimiter;
  std::string line_end;
  bool has_decimal_comma;
  std::string grouping;
  std::string currency;
  bool quotes_all;
  std::string padding;
};

TEST_CASE("a CSV file gives the same rows in any style and in chunks of any size") {
  const RowLayout layout(
      Schema{{"trade_date", Type::Timestamp}, {"price", Type::decimal(12, 2)}, {"size", Type::Long}});
  for (std::uint64_t seed = 0; seed < 500; ++seed) {
    Random random(seed);
    const Style style(random);
    std::string bytes = random.one_in(3) ? std::string(kByteOrderMark) : "";
    for (std::int64_t titles = random.below(4); titles > 0; --titles)
      bytes += random.one_of<std::string>({"", "Trades, 3.5\" high", "\"Account;7", ";;;"}) + style.line_end;
    bytes += style.line(
        {random.one_of<std::string>({"Trade Date", "TRADE_DATE", "<trade-date>"}), "Size", "x", "Price ($)"});
    const auto date = random.one_of<std::string>(
        {"2024-03-{:02}", "2024/3/{}", "{:02}.03.2024", "{}-Mar-24", "March {}, 2024", "202403{:02}"});
    Lines expected;
    for (std::int64_t day = 1; day <= 12; ++day) {
      // Only the last price is sure to show which of comma and point is the decimal mark.
      const std::int64_t cents = random.below(99'999) + (day == 12 ? 100'000 : 0);
      const std::int64_t size = random.below(20'000);
      const bool has_size = !random.one_in(5);
      bytes += style.line({fmt::format(fmt::runtime(date), day),
                           has_size ? style.whole(size) : random.one_of<std::string>({"", "NA", "null", "-"}),
                           "?", style.price(cents)});
      if (random.one_in(6)) bytes += style.line({"", "", "", ""});
      expected.push_back(fmt::format("2024-03-{:02}T00:00:00Z|{}.{:02}|{}", day, cents / 100, cents % 100,
                                     has_size ? std::to_string(size) : "NULL"));
    }
    INFO("seed ", seed, ": ", bytes);
    RandomChunkReader file(bytes, random);
    MemoryLog log;
    CsvReader reader(file, "file", layout, std::nullopt, log);
    REQUIRE(read_rows(reader, layout) == expected);
  }
}

}  // namespace
}  // namespace weir::testing
