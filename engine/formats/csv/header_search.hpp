// Where the table in a CSV file starts, and what stands between its cells.
#pragma once

#include "formats/csv/csv_header.hpp"
#include "formats/line_buffer.hpp"
#include "formats/text_options.hpp"

namespace weir {

/// With the header, and all within kLookAhead.
constexpr std::size_t kMostTitleLines = 200;

struct TableStart {
  std::size_t lines_before = 0;
  char delimiter = ',';
  bool has_header = true;
};

/// Looks for the first line that names all the fields, or some of them above rows; else for the one that
/// names the most. Numbered fields that no line names go by position. From the network, a line that has
/// nothing but names of fields, and enough of them, is the header whatever follows.
class HeaderSearch {
 public:
  HeaderSearch(const CsvHeader& header, const TextOptions& options);

  /// Takes nothing from the buffer. Gives nothing if it wants more bytes.
  std::optional<TableStart> go_on(LineBuffer& buffer);

 private:
  struct Candidate {
    TableStart start;
    CsvHeader::Fit fit;
    std::size_t cells = 0;
    /// Straight under it.
    std::size_t rows = 0;
  };

  /// Gives false if a quote there is still open.
  bool try_line(std::string_view lines);

  const CsvHeader& header_;
  std::string delimiters_;
  bool has_formula_guards_;
  bool is_from_network_;
  std::size_t lines_tried_ = 0;
  std::size_t bytes_tried_ = 0;
  Candidate best_;
};

/// The usual delimiters that may stand between the cells of a row, of which there is at least one. A line end
/// must follow `row` in memory.
std::string likely_delimiters(std::string_view row, std::size_t fields);

/// For a file with no header, by its first line. Gives nothing if it wants more bytes. Throws an Error if
/// several delimiters would do.
std::optional<char> delimiter_of_rows(LineBuffer& buffer, std::size_t fields);

}  // namespace weir
