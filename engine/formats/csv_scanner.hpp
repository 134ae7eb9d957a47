#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/arena.hpp"
#include "formats/line_buffer.hpp"

namespace weir {

constexpr std::size_t kMostCsvCells = 1'000'000;

/// What is dropped from around a cell, outside any quotes.
constexpr bool is_csv_padding(char c) { return c == ' ' || c == '\t'; }

struct CsvCell {
  /// A `Broken` cell goes on after its closing quote. Its text is as it stands in the file.
  enum class Form : std::uint8_t { Bare, Quoted, Broken };

  std::string_view text;
  Form form = Form::Bare;

  bool is_blank() const { return text.empty() && form == Form::Bare; }
};

struct CsvRecord {
  std::vector<CsvCell> cells;
  /// Without its line end.
  std::string_view raw;
  /// Where it starts, counting from 1.
  std::uint64_t line = 0;
};

/// Splits a file into the records of RFC 4180. A quote inside a bare cell is text. Records with only blank
/// cells are skipped.
class CsvScanner {
 public:
  /// `name` is for messages.
  CsvScanner(FileReader& file, std::string name) : buffer_(file, std::move(name)) {}

  /// The next record, valid until the next call of this or `fill`. Null if the bytes at hand hold no more.
  /// Throws an Error for a quote that is never closed, a record over the limits, or a file that is UTF-16.
  const CsvRecord* next();

  /// Reads from the file once. Call it only after `next` has given null, and not at the end.
  void fill() { buffer_.fill(); }
  bool at_end() const { return buffer_.at_end(); }
  /// What is not a record yet, and its line.
  std::pair<std::string_view, std::uint64_t> rest() const { return {buffer_.unread(), line_}; }

 private:
  bool split_record();
  const char* add_bare_cell(const char* first);
  const char* add_quoted_cell(const char* opening);
  void undouble_quotes();
  void check_unfinished_record() const;

  LineBuffer buffer_;
  std::string_view lines_;
  std::uint64_t line_ = 1;

  CsvRecord record_;
  /// The opening quote of the record's latest quoted cell, if it has one.
  const char* last_opening_ = nullptr;
  bool has_doubled_quotes_ = false;
  Arena undoubled_;
};

}  // namespace weir
