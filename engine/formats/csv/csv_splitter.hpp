// Splits one CSV record into its cells.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "base/memory/arena.hpp"

namespace weir {

constexpr std::size_t kMaxCsvCells = 1'000'000;
/// The delimiters that are detected without an option, most common first.
constexpr std::string_view kUsualDelimiters = ",;\t|";

/// Padding is trimmed from around a cell, outside any quotes, unless it is the delimiter.
constexpr bool is_csv_padding(char c) { return c == ' ' || c == '\t'; }

struct CsvCell {
  /// A `Broken` cell has more text after its closing quote. Its `text` is raw, with the quotes.
  enum class Form : std::uint8_t { Bare, Quoted, Broken };

  std::string_view text;
  Form form = Form::Bare;

  bool is_blank() const { return text.empty() && form == Form::Bare; }
};

struct CsvRecord {
  std::vector<CsvCell> cells;
  /// The record's text as the file has it, without its line end.
  std::string_view raw;
};

/// Follows RFC 4180, except that a quote inside an unquoted cell is ordinary text.
class CsvSplitter {
 public:
  enum class Outcome { Whole, OpenQuote, TooManyCells };

  /// With `has_formula_guards`, formula guards are stripped from the cells.
  explicit CsvSplitter(char delimiter, bool has_formula_guards = false);

  char delimiter() const { return delimiter_; }
  /// Splits the first record of `lines`, which must end with a line end.
  Outcome split(std::string_view lines);
  /// The record is valid until the next `split`.
  const CsvRecord& record() const { return record_; }
  /// The opening quote of the record's latest quoted cell, if it has one.
  const char* last_opening() const { return last_opening_; }

 private:
  enum class Role : std::uint8_t { Text, Padding, End };

  Role role_of(char c) const { return roles_[static_cast<unsigned char>(c)]; }
  void add_cell(std::string_view text, CsvCell::Form form);
  const char* end_of_cell(const char* at, const char* limit) const;
  const char* after_padding(const char* at) const;
  const char* add_bare_cell(const char* first, const char* limit);
  const char* add_quoted_cell(const char* opening, const char* limit);
  void undouble_quotes();

  char delimiter_;
  bool has_formula_guards_;
  std::array<Role, 256> roles_{};
  CsvRecord record_;
  const char* last_opening_ = nullptr;
  bool has_doubled_quotes_ = false;
  Arena undoubled_;
};

}  // namespace weir
