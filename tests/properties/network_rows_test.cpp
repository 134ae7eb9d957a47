// Rows from the network, which are read without regard to the rows around them.
#include <fmt/core.h>

#include "formats/csv/csv_reader.hpp"
#include "formats/json/json_lines_reader.hpp"
#include "properties/random.hpp"
#include "support/memory_file.hpp"
#include "support/memory_log.hpp"
#include "support/read_rows.hpp"

namespace weir::testing {
namespace {

/// A random text format with random options, which generates random lines and reads them.
class NetworkText {
 public:
  explicit NetworkText(Random& random)
      : random_(random), is_json_(random.one_in(2)), delimiter_(random.one_of<std::string>({",", ";"})) {
    options_.is_from_network = true;
    options_.is_live = random.one_in(2);
    options_.has_header = !random.one_in(3);
    if (random.one_in(4)) options_.decimal = random.one_of<char>({'.', ','});
    if (random.one_in(4)) options_.currencies = {"BTC"};
    if (random.one_in(5)) options_.time_format = "%d/%m/%Y";
    if (random.one_in(5)) options_.timezone = TimeZone("Europe/Berlin");
  }

  std::string random_line() {
    const auto time = random_.one_of<std::string>(
        {"2024-01-02T09:30:00Z", "2024-01-02T09:30:01Z", "1704187800", "1704187800000", "1000", "45293",
         "240102", "01/02/2024", "13/02/2024", "02.01.2024", "2024-10-27 02:30:00", ""});
    const Lines cells{"A", number(), number(), number(), time};
    if (!is_json_) {
      // With no header, each row may look as if it set the delimiter.
      const std::string delimiter =
          options_.has_header ? delimiter_ : random_.one_of<std::string>({",", ",", ";"});
      Lines quoted;
      for (const std::string& cell : cells)
        quoted.push_back(cell.find(delimiter) == std::string::npos ? cell : '"' + cell + '"');
      return joined(quoted, delimiter) + "\n";
    }
    const auto price =
        random_.one_of<std::string>({R"("price")", R"("price")", R"("Price")", R"("Price":7,"price")"});
    const std::string object = fmt::format(R"({{"name":"A",{}:"{}","fee":"{}","size":"{}","time":"{}"}})",
                                           price, cells[1], cells[2], cells[3], time);
    return (random_.one_in(10) ? R"({"name":"B","data":{"size":1}})" : object) + "\n";
  }

  /// Each row's values and faults, without its line number.
  Lines read(const std::string& lines) {
    const RowLayout layout(Schema{{"name", Type::String},
                                  {"price", Type::Double},
                                  {"fee", Type::decimal(12, 4)},
                                  {"size", Type::Long},
                                  {"time", Type::Timestamp}});
    const std::string header = is_json_ || !options_.has_header
                                   ? ""
                                   : joined({"name", "price", "fee", "size", "time"}, delimiter_) + "\n";
    MemoryReader file(header + lines, random_.one_of<std::size_t>({3, 50, 100'000}));
    MemoryLog log;
    std::unique_ptr<RowReader> reader;
    if (is_json_) {
      reader = std::make_unique<JsonLinesReader>(file, "body", layout, log, options_);
    } else {
      reader = std::make_unique<CsvReader>(file, "body", layout, std::nullopt, log, options_);
    }
    Lines rows;
    for (Arena arena; !reader->at_end();) {
      reader->fill();
      while (const std::byte* row = reader->next(arena)) {
        rows.push_back(row_text(layout, row));
        if (!reader->faults().empty()) rows.back() += rejection_text(reader->faults().rejection());
      }
    }
    return rows;
  }

 private:
  std::string number() {
    if (!random_.one_in(3)) return random_.one_of<std::string>({"7", "1.000", "12.0"});
    return random_.one_of<std::string>({"12,5", "1.085", "1,085", "1,234.5", "1.234,5", "1.234.567", "1 234",
                                        "0.5", "5 BTC", "$3", "(4.00)", "NA"});
  }

  Random& random_;
  bool is_json_;
  std::string delimiter_;
  TextOptions options_;
};

TEST_CASE("each row of a text from the network reads as it does alone") {
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    Random random(seed);
    NetworkText text(random);
    std::string body;
    Lines alone;
    for (int i = 0; i < 20; ++i) {
      const std::string line = text.random_line();
      body += line;
      alone.push_back(text.read(line).at(0));
    }
    INFO("seed ", seed, ": ", body);
    REQUIRE(text.read(body) == alone);
  }
}

}  // namespace
}  // namespace weir::testing
