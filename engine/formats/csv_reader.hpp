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
  CsvReader(FileReader& file, const std::string& name, RowLayout layout, std::optional<std::size_t> time_part,
            Log& log);

  const std::byte* next(Arena& arena) override;
  /// Throws an Error if there is none, or it does not fit the layout.
  void await_header() override;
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

  std::pair<std::string_view, std::uint64_t> rest() override { return scanner_.rest(); }
  /// Gives false if it is not at hand yet.
  bool take_header();
  void read(const Filling& filling, Cells cells, std::byte* row, Arena& arena);
  void read_tuple(const Filling& filling, Cells cells, std::byte* row, Arena& arena);
  void check_width(Cells cells);

  RowLayout layout_;
  std::optional<std::size_t> time_part_;
  Log& log_;
  CsvScanner scanner_;
  ValueReader values_{row_faults()};
  /// 0 before the header.
  std::size_t header_width_ = 0;
  /// The cells that a row needs to reach all the columns in use.
  std::size_t least_width_ = 0;
  std::vector<Filling> fillings_;
  std::vector<std::byte> default_row_;
};

}  // namespace weir
