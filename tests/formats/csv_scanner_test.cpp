#include "formats/csv/csv_scanner.hpp"

#include <random>

#include <csv.h>

#include "support/memory_file.hpp"
#include "support/messages.hpp"

namespace weir::testing {
namespace {

template <class Visit>
void scan(const std::string& bytes, std::size_t chunk_size, Visit visit) {
  MemoryReader file(bytes, chunk_size);
  LineBuffer buffer(file, "t.csv");
  CsvScanner scanner(buffer, ',');
  while (!buffer.at_end()) {
    buffer.fill();
    while (const CsvRecord* record = scanner.next()) visit(*record, scanner.position().line);
  }
}

// Writes cells as in `a|''|`. Only an empty quoted cell gets apostrophes, because libcsv also tells that from
// an empty cell.
std::string cell_text(std::string_view text, bool is_quoted) {
  return (is_quoted && text.empty() ? "''" : std::string(text)) + '|';
}

Lines records_of(const std::string& bytes, std::size_t chunk_size = std::string::npos) {
  Lines records;
  scan(bytes, chunk_size, [&](const CsvRecord& record, std::uint64_t /*line*/) {
    std::string& text = records.emplace_back();
    for (const CsvCell& cell : record.cells) {
      if (cell.form == CsvCell::Form::Broken) text += '!';
      text += cell_text(cell.text, cell.form == CsvCell::Form::Quoted);
    }
  });
  return records;
}

Lines records_by_libcsv(const std::string& bytes) {
  Lines records(1);
  const auto on_cell = [](void* text, std::size_t size, void* out) {
    static_cast<Lines*>(out)->back() += cell_text({static_cast<char*>(text), size}, text != nullptr);
  };
  const auto on_record = [](int, void* out) { static_cast<Lines*>(out)->emplace_back(); };
  csv_parser parser{};
  csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_EMPTY_IS_NULL);
  REQUIRE(csv_parse(&parser, bytes.data(), bytes.size(), on_cell, on_record, &records) == bytes.size());
  REQUIRE(csv_fini(&parser, on_cell, on_record, &records) == 0);
  csv_free(&parser);
  std::erase_if(records,
                [](const std::string& text) { return text.find_first_not_of('|') == std::string::npos; });
  return records;
}

std::string random_text(std::mt19937& random, const Lines& pieces, unsigned max_pieces) {
  std::string text;
  for (auto count = random() % (max_pieces + 1); count > 0; --count) text += pieces[random() % pieces.size()];
  return text;
}

std::string random_csv(std::mt19937& random) {
  const Lines separators{",", ",", ",", "\n", "\r\n", "\r", "\n\n"};
  std::string bytes;
  for (auto cells = random() % 16; cells > 0; --cells) {
    if (random() % 2 == 0) {
      bytes += random_text(random, {"a", "12", " ", "\t", "é"}, 4);
    } else {
      bytes += random_text(random, {" "}, 1) + '"';
      bytes += random_text(random, {"b", ",", "\"\"", " ", "\n", "\r\n", "\r"}, 4) + '"';
      bytes += random_text(random, {" ", "\t"}, 1);
    }
    if (cells > 1 || random() % 2 == 0) bytes += separators[random() % separators.size()];
  }
  return bytes;
}

std::string error_scanning(const std::string& bytes, std::size_t chunk_size = std::string::npos) {
  return error_of([&] { scan(bytes, chunk_size, [](const CsvRecord&, std::uint64_t) {}); });
}

TEST_CASE("the scanner agrees with libcsv at every chunk size") {
  std::mt19937 random(3);
  for (int round = 0; round < 500; ++round) {
    const std::string bytes = random_csv(random);
    CAPTURE(bytes);
    const Lines expected = records_by_libcsv(bytes);
    for (std::size_t size = 1; size <= bytes.size(); ++size) REQUIRE(records_of(bytes, size) == expected);
  }
}

TEST_CASE("the scanner agrees with libcsv on a file of many buffers") {
  std::mt19937 random(4);
  std::string bytes;
  while (bytes.size() < 600'000) bytes += random_csv(random) + '\n';
  CHECK((records_of(bytes) == records_by_libcsv(bytes)));
}

TEST_CASE("malformed CSV gives the same records or error at every chunk size") {
  std::mt19937 random(5);
  for (int round = 0; round < 300; ++round) {
    const std::string bytes = random_text(random, {"a", ",", "\"", "\"", " ", "\n", "\r"}, 24);
    const auto outcome = [&](std::size_t chunk_size) {
      Lines records;
      const std::string error = error_of([&] { records = records_of(bytes, chunk_size); });
      return joined(records, "/") + error;
    };
    CAPTURE(bytes);
    const std::string expected = outcome(bytes.size());
    for (std::size_t size = 1; size < bytes.size(); ++size) REQUIRE(outcome(size) == expected);
  }
}

TEST_CASE("a record has the line where it starts and its raw text") {
  const std::string bytes = "\xEF\xBB\xBFh\r\n\r\n , ,\n\"a\r\nb\rc\n\"\"\", x \rlast";
  for (std::size_t size = 1; size <= bytes.size(); ++size) {
    Lines places;
    scan(bytes, size, [&](const CsvRecord& record, std::uint64_t line) {
      places.push_back(std::to_string(line).append(" ").append(record.raw));
    });
    CHECK(places == Lines{"1 h", "4 \"a\r\nb\rc\n\"\"\", x ", "8 last"});
  }
}

TEST_CASE("a stray quote spoils at most its own cell") {
  CHECK(records_of("5\" disk,\"a\"b\"c,d\nnext") == Lines{"5\" disk|!\"a\"b\"c|d|", "next|"});
}

TEST_CASE("a quote that is never closed is an error at the line where it opened") {
  CHECK(error_scanning("h\n\"two\nlines\",\"open\nmore\"\"\nrows\n") ==
        "t.csv:3: a quote opens here and is never closed");
}

TEST_CASE("a record may have 16 MiB and no more") {
  constexpr std::size_t kPipeChunk = 65536;
  const std::string longest(kMaxRecordBytes, 'x');
  std::vector<std::size_t> sizes;
  scan("h\n" + longest + "\r\nz", kPipeChunk,
       [&](const CsvRecord& record, std::uint64_t /*line*/) { sizes.push_back(record.raw.size()); });
  CHECK(sizes == std::vector<std::size_t>{1, kMaxRecordBytes, 1});

  const std::string too_long = "the row is longer than 16 MiB, which is the limit";
  CHECK(error_scanning("h\n" + longest + "x\n") == "t.csv:2: " + too_long);
  CHECK(error_scanning("h\n" + longest + longest, kPipeChunk) == "t.csv:2: " + too_long);
  CHECK(error_scanning("h\n\"open\n" + longest) ==
        "t.csv:2: a quote opens here and is still open where " + too_long);
}

TEST_CASE("a record may have a million cells and no more") {
  CHECK(records_of(std::string(kMaxCsvCells - 1, ',') + "x").size() == 1);
  CHECK(error_scanning(std::string(kMaxCsvCells, ',')) ==
        "t.csv:1: the row has more than 1,000,000 cells, which is the limit");
}

TEST_CASE("the error for UTF-16 or gzip data names that format") {
  using std::string_literals::operator""s;
  for (const std::string& bytes : {"\xFF\xFE\"\0a\0"s, "\xFE\xFF\0a"s, "a\0\n\0"s, "\0a\0\n"s}) {
    CHECK_CONTAINS(error_scanning(bytes, 1), "t.csv:1: the file is UTF-16");
  }
  CHECK_CONTAINS(error_scanning("\x1F\x8B\x08"), "the data is gzip");
}

}  // namespace
}  // namespace weir::testing
