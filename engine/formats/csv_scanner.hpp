#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/arena.hpp"
#include "base/file.hpp"

namespace weir {

constexpr std::size_t kLargestCsvRecord = std::size_t{16} << 20U;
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

/// Splits a file into the records of RFC 4180, holding only a chunk of it, or one long record. A line ends
/// with LF, CRLF or CR. A quote inside a bare cell is text. Records with only blank cells are skipped.
class CsvScanner {
 public:
  /// `name` is for messages.
  CsvScanner(FileReader& file, std::string name);

  /// The next record, valid until the next call of this or `fill`. Null if the bytes at hand hold no more.
  /// Throws an Error for a quote that is never closed, a record over the limits, or a file that is UTF-16.
  const CsvRecord* next();

  /// Reads from the file once. Call it only after `next` has given null, and not at the end.
  void fill();
  bool at_end() const { return file_ended_ && start_ == end_; }

 private:
  void check_first_bytes();
  bool split_record();
  const char* add_bare_cell(const char* first);
  const char* add_quoted_cell(const char* opening);
  void undouble_quotes();
  void check_unfinished_record() const;
  [[noreturn]] void fail(std::uint64_t line, std::string_view cause) const;

  FileReader& file_;
  std::string name_;
  bool file_ended_ = false;
  bool is_at_first_byte_ = true;

  // The bytes from `start_` to `end_` are unread. Scanning stops at `lines_end_`, just after the last line
  // end among them, so that a search for the end of a line needs no other bound.
  std::vector<char> buffer_;
  std::size_t start_ = 0;
  std::size_t lines_end_ = 0;
  std::size_t end_ = 0;
  std::uint64_t line_ = 1;
  bool follows_carriage_return_ = false;

  CsvRecord record_;
  /// The opening quote of the record's latest quoted cell, if it has one.
  const char* last_opening_ = nullptr;
  bool has_doubled_quotes_ = false;
  Arena undoubled_;
};

}  // namespace weir
