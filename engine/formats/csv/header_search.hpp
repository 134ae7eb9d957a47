// Detects where the table in a CSV file starts, below any title lines, and which delimiter it uses.
#pragma once

#include "formats/csv/csv_header.hpp"
#include "formats/line_buffer.hpp"
#include "formats/text_options.hpp"

namespace weir {

/// How many lines are searched, counting the header itself. They must also lie within kLookAhead bytes.
constexpr std::size_t kMaxTitleLines = 200;

struct TableStart {
  std::size_t lines_before = 0;
  char delimiter = ',';
  bool has_header = true;
};

/// The header is the first line that names all the fields, or that names some and has rows below it. Failing
/// that, it is the line that names the most. Numbered fields that no line names are matched by position. In
/// input from the network, a line that has only names of fields, and enough of them, is the header whatever
/// follows.
class HeaderSearch {
 public:
  HeaderSearch(const CsvHeader& header, const TextOptions& options);

  /// Continues the search, without consuming any of the buffer. Returns nothing if it needs more bytes.
  std::optional<TableStart> advance(LineBuffer& buffer);

 private:
  struct Candidate {
    TableStart start;
    CsvHeader::Fit fit;
    std::size_t cells = 0;
    /// How many data rows have been found directly below this line.
    std::size_t rows = 0;
  };

  /// Tries the first line as the header, with each delimiter. Returns false if a quote in it is still open.
  bool try_line(std::string_view lines);

  const CsvHeader& header_;
  std::string delimiters_;
  bool has_formula_guards_;
  bool is_from_network_;
  std::size_t lines_tried_ = 0;
  std::size_t bytes_tried_ = 0;
  Candidate best_;
};

/// Returns those of kUsualDelimiters that could separate the cells of `row`, and always at least one. A line
/// end must follow `row` in memory.
std::string likely_delimiters(std::string_view row, std::size_t fields);

/// Detects the delimiter of a file with no header, from its first line. Returns nothing if it needs more
/// bytes. Throws an Error if several delimiters fit.
std::optional<char> delimiter_of_rows(LineBuffer& buffer, std::size_t fields);

}  // namespace weir
