#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/log.hpp"
#include "formats/csv_scanner.hpp"
#include "schema/rejection.hpp"
#include "schema/row_layout.hpp"

namespace weir {

/// Reads a CSV file as the rows of a stream.
class CsvReader {
 public:
  /// Waits for the header, and throws an Error if there is none or it does not fit the layout.
  CsvReader(FileReader& file, std::string name, RowLayout layout, std::optional<std::size_t> time_column,
            Log& log);

  CsvReader(const CsvReader&) = delete;
  CsvReader& operator=(const CsvReader&) = delete;

  /// The next row, which is in `arena` with its strings. Null if the bytes at hand hold no more.
  const std::byte* next(Arena& arena);

  /// Why the latest row does not fit, if it does not. Then what could not be read is NULL in it.
  const ColumnFaults& faults() const { return faults_; }
  /// Of the latest row, and valid until the next call of any other function.
  RowOrigin origin();

  /// Reads from the file once. Call it only after `next` has given null, and not at the end.
  void fill() { scanner_.fill(); }
  bool at_end() const { return scanner_.at_end(); }

 private:
  struct UsedCell {
    std::size_t index;
    const Column* column;
  };

  const CsvRecord& read_header();
  void read_cell(const CsvCell& cell, const Column& column, std::byte* row);
  void add_unreadable(const CsvCell& cell, const Column& column);
  void check_width();

  std::string name_;
  RowLayout layout_;
  CsvScanner scanner_;

  std::size_t header_width_ = 0;
  /// The cells that a row needs to reach all the columns in use.
  std::size_t least_width_ = 0;
  std::vector<UsedCell> used_cells_;
  std::vector<std::byte> default_row_;

  const CsvRecord* record_ = nullptr;
  ColumnFaults faults_;
  std::string origin_source_;
  std::string origin_raw_;
};

}  // namespace weir
