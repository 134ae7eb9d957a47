// Reads a CSV file as the rows of a stream.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/log.hpp"
#include "formats/csv/csv_scanner.hpp"
#include "formats/csv/csv_sections.hpp"
#include "formats/csv/date_and_time.hpp"
#include "formats/csv/header_search.hpp"
#include "formats/row_reader.hpp"

namespace weir {

/// Each member of a tuple is a CSV column of its own, such as `old.position`. If all of them are empty, the
/// tuple is NULL.
class CsvReader final : public RowReader {
 public:
  CsvReader(ByteReader& file, const std::string& name, RowLayout layout, std::optional<std::size_t> time_part,
            Log& log, const TextOptions& options = {});

  /// Throws an Error if the file has no header, or the header does not fit the layout.
  void await_header() override;

 private:
  /// Maps a column to its cells. A tuple has the mappings of its members instead, and a column that the file
  /// lacks has neither.
  struct CellMapping : CellChoice {
    const Column* column;
    std::vector<CellMapping> members = {};
  };
  using Cells = std::span<const CsvCell>;

  CellMapping mapping_of(const Column& column, std::span<const CellChoice>& choices);
  static bool has_text(const CellMapping& mapping, Cells cells);

  /// The next four return false if they need more bytes.
  bool start_table();
  bool find_header();
  bool take_header();
  bool map_by_position();
  void choose_cells(std::span<const CellChoice> choices);

  void start_scanner(char delimiter);
  /// Whether a line inside a quote would be a good row by itself. It depends on no earlier row.
  bool is_row(const CsvRecord& line) const;
  const std::byte* stray_quote_row(Arena& arena);
  void expect_plain_lines();
  const std::byte* read_row(Arena& arena) override;
  void go_back_to(const RowPlace& place) override;
  /// Throws an Error if another section starts at this record. Returns false if it needs more bytes to tell.
  bool check_section(const CsvRecord& record);
  void learn_from(const CsvRecord& record);
  bool is_no_row(const CsvRecord& record) const;
  void read(const CellMapping& mapping, Cells cells, std::byte* row, Arena& arena);
  void read_tuple(const CellMapping& mapping, Cells cells, std::byte* row, Arena& arena);
  std::size_t width_of(Cells cells) const;
  bool fits(std::size_t width) const {
    return width >= min_width_ && (width <= header_width_ || !has_header_);
  }
  void check_width(Cells cells);
  void check_delimiter(std::string_view raw);

  RowLayout layout_;
  Log& log_;
  bool has_header_;
  bool has_formula_guards_;
  bool refuses_misspellings_;
  std::optional<char> delimiter_;
  /// Set for live input.
  std::optional<TextOptions> live_options_;
  CsvHeader header_;
  HeaderSearch search_;
  CsvSections sections_;
  DateJoiner dates_;
  std::optional<CsvScanner> scanner_;
  bool has_started_ = false;
  /// Set for rows from the network if neither a header nor an option gives their delimiter. They are split at
  /// commas, and each is checked for signs of another delimiter.
  bool assumes_commas_ = false;

  std::size_t header_width_ = 0;
  /// How many cells a row needs in order to reach all the columns in use.
  std::size_t min_width_ = 0;
  bool reads_only_bytes_ = true;
  std::vector<CellMapping> mappings_;
  std::vector<std::byte> default_row_;
};

}  // namespace weir
