#include "formats/csv_reader.hpp"

#include <algorithm>
#include <iterator>

#include <fmt/core.h>

#include <weir/error.hpp>

#include "base/text.hpp"
#include "formats/column_text.hpp"
#include "formats/csv_header.hpp"
#include "formats/utf8.hpp"
#include "schema/row_copy.hpp"

namespace weir {

CsvReader::CsvReader(FileReader& file, std::string name, RowLayout layout,
                     std::optional<std::size_t> time_column, Log& log)
    : name_(std::move(name)),
      layout_(std::move(layout)),
      scanner_(file, name_),
      default_row_(layout_.size()) {
  const CsvRecord& header = read_header();
  header_width_ = header.cells.size();
  const auto cells = match_header(header, name_, layout_.schema(), time_column, log);
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (!cells[i]) continue;
    used_cells_.push_back({*cells[i], &layout_[i]});
    least_width_ = std::max(least_width_, *cells[i] + 1);
  }
  layout_.write_defaults(default_row_.data());
}

const CsvRecord& CsvReader::read_header() {
  while (true) {
    if (const CsvRecord* header = scanner_.next()) return *header;
    if (scanner_.at_end()) {
      throw Error(
          fmt::format("cannot read {}: it is empty, but CSV needs a header that names the columns", name_));
    }
    scanner_.fill();
  }
}

const std::byte* CsvReader::next(Arena& arena) {
  record_ = scanner_.next();
  if (record_ == nullptr) return nullptr;

  faults_.clear();
  std::byte* row = arena.allocate(layout_.size());
  copy_words(row, default_row_.data(), layout_.size());
  const std::span cells(record_->cells);
  for (const auto& [index, column] : used_cells_) {
    if (index < cells.size()) {
      read_cell(cells[index], *column, row);
    } else {
      column->place.set_null(row, true);
    }
  }
  if (cells.size() != header_width_) check_width();
  keep_strings(layout_, row, arena);
  return row;
}

// The row starts out with the column's DEFAULT, or NULL.
inline void CsvReader::read_cell(const CsvCell& cell, const Column& column, std::byte* row) {
  const bool is_string = column.type == Type::String;
  const std::string_view text =
      is_string || cell.form == CsvCell::Form::Bare ? cell.text : trimmed(cell.text);
  if (is_string ? cell.is_blank() : text.empty()) {
    if (!column.is_optional()) faults_.add_null(column);
    return;
  }
  const bool is_read =
      cell.form != CsvCell::Form::Broken && (!is_string || is_utf8(text)) && parse_column(text, column, row);
  column.place.set_null(row, !is_read);
  if (!is_read) add_unreadable(cell, column);
}

void CsvReader::add_unreadable(const CsvCell& cell, const Column& column) {
  std::string fault = fmt::format("must be of type {}, but is", column.type.name());
  if (!is_utf8(cell.text)) fault = "has bytes that are not UTF-8, the only encoding supported yet:";
  if (cell.form == CsvCell::Form::Broken) fault = "goes on after its closing quote:";
  faults_.add(RejectCode::Unreadable,
              fmt::format("column '{}' {} '{}'", column.name, fault, excerpt(as_utf8(cell.text))));
}

void CsvReader::check_width() {
  const std::vector<CsvCell>& cells = record_->cells;
  std::size_t width = cells.size();
  while (width > header_width_ && cells[width - 1].text.empty()) --width;
  if (width >= least_width_ && width <= header_width_) return;
  // The cells are likely out of place, so the faults of single columns would mislead.
  faults_.clear();
  faults_.add(RejectCode::Unreadable,
              fmt::format("the row has {}, but the header has {}", counted(width, "cell"), header_width_));
}

RowOrigin CsvReader::origin() {
  origin_source_.clear();
  append_as_utf8(origin_source_, name_);
  fmt::format_to(std::back_inserter(origin_source_), ":{}", record_->line);
  origin_raw_.clear();
  append_as_utf8(origin_raw_, record_->raw);
  return {origin_source_, origin_raw_};
}

}  // namespace weir
