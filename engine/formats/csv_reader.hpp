#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/log.hpp"
#include "formats/csv_scanner.hpp"
#include "formats/row_reader.hpp"
#include "formats/value_reader.hpp"

namespace weir {

/// A tuple's members are columns of their own, such as `old.position`. With all of them empty it is NULL.
class CsvReader final : public RowReader {
 public:
  /// Waits for the header, and throws an Error if there is none or it does not fit the layout.
  CsvReader(FileReader& file, const std::string& name, RowLayout layout, std::optional<std::size_t> time_part,
            Log& log);

  const std::byte* next(Arena& arena) override;
  void fill() override { scanner_.fill(); }
  bool at_end() const override { return scanner_.at_end(); }

 private:
  /// A column and where its text is: in a cell, in those of its members, or nowhere.
  struct Filling {
    const Column* column;
    std::optional<std::size_t> cell = {};
    std::vector<Filling> members = {};
  };
  using Cells = std::span<const CsvCell>;

  static Filling filling_of(const Column& column, std::span<const std::optional<std::size_t>>& cells);
  static bool has_text(const Filling& filling, Cells cells);

  const CsvRecord& read_header();
  void read(const Filling& filling, Cells cells, std::byte* row, Arena& arena);
  void read_tuple(const Filling& filling, Cells cells, std::byte* row, Arena& arena);
  void check_width(Cells cells);

  RowLayout layout_;
  CsvScanner scanner_;
  ValueReader values_{row_faults()};
  std::size_t header_width_ = 0;
  /// The cells that a row needs to reach all the columns in use.
  std::size_t least_width_ = 0;
  std::vector<Filling> fillings_;
  std::vector<std::byte> default_row_;
};

}  // namespace weir
