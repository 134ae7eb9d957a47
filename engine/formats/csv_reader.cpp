#include "formats/csv_reader.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"
#include "formats/csv_header.hpp"
#include "schema/row_copy.hpp"
#include "weir/error.hpp"

namespace weir {
namespace {

// Each is named by its path, and NOT NULL only if every row needs it.
void add_cell_fields(const std::vector<Column>& columns, bool is_needed, Schema& fields) {
  for (const Column& column : columns) {
    const bool needs_value = is_needed && !column.is_optional();
    if (column.type != Type::Tuple) fields.push_back({column.path, column.type, needs_value});
    add_cell_fields(column.members, needs_value, fields);
  }
}

}  // namespace

CsvReader::CsvReader(FileReader& file, const std::string& name, RowLayout layout,
                     std::optional<std::size_t> time_part, Log& log)
    : RowReader(name),
      layout_(std::move(layout)),
      time_part_(time_part),
      log_(log),
      scanner_(file, name),
      default_row_(layout_.size()) {
  layout_.write_defaults(default_row_.data());
}

void CsvReader::await_header() {
  while (header_width_ == 0 && !take_header()) scanner_.fill();
}

bool CsvReader::take_header() {
  const CsvRecord* header = scanner_.next();
  if (header == nullptr) {
    if (!scanner_.at_end()) return false;
    throw Error(
        fmt::format("cannot read {}: it is empty, but CSV needs a header that names the columns", name()));
  }
  header_width_ = header->cells.size();
  Schema fields;
  add_cell_fields(layout_.columns(), true, fields);
  // A DEFAULT may fill a gap in the times, but not stand for all of them.
  if (time_part_) fields[*find_field(fields, layout_.parts()[*time_part_].path)].not_null = true;
  const auto cells = match_header(*header, name(), fields, log_);
  for (const auto& cell : cells) least_width_ = std::max(least_width_, cell ? *cell + 1 : 0);
  std::span unused(cells);
  for (const Column& column : layout_.columns()) {
    Filling filling = filling_of(column, unused);
    if (filling.cell || !filling.members.empty()) fillings_.push_back(std::move(filling));
  }
  return true;
}

CsvReader::Filling CsvReader::filling_of(const Column& column,
                                         std::span<const std::optional<std::size_t>>& cells) {
  Filling filling{&column};
  for (const Column& member : column.members) filling.members.push_back(filling_of(member, cells));
  if (column.type == Type::Tuple) return filling;
  filling.cell = cells.front();
  cells = cells.subspan(1);
  return filling;
}

const std::byte* CsvReader::next(Arena& arena) {
  if (header_width_ == 0 && !take_header()) return nullptr;
  const CsvRecord* record = scanner_.next();
  if (record == nullptr) return nullptr;
  start_row(record->line, record->raw);
  std::byte* row = arena.allocate(layout_.size());
  copy_words(row, default_row_.data(), layout_.size());
  for (const Filling& filling : fillings_) read(filling, record->cells, row, arena);
  if (record->cells.size() != header_width_) check_width(record->cells);
  keep_strings(layout_, row, arena);
  return row;
}

inline void CsvReader::read(const Filling& filling, Cells cells, std::byte* row, Arena& arena) {
  const Column& column = *filling.column;
  if (!filling.cell) return read_tuple(filling, cells, row, arena);
  if (*filling.cell >= cells.size()) return column.place.set_null(row, true);
  const CsvCell& cell = cells[*filling.cell];
  if (cell.form == CsvCell::Form::Broken)
    return values_.add_unreadable(column, row, "goes on after its closing quote:", cell.text);
  const bool is_verbatim =
      cell.form == CsvCell::Form::Bare || column.type == Type::String || column.type == Type::Blob;
  const std::string_view text = is_verbatim ? cell.text : trimmed(cell.text);
  if (is_verbatim ? cell.is_blank() : text.empty()) return values_.leave_out(column, row);
  values_.read_text(text, column, row, arena);
}

bool CsvReader::has_text(const Filling& filling, Cells cells) {
  if (filling.cell) return *filling.cell < cells.size() && !cells[*filling.cell].is_blank();
  return std::ranges::any_of(filling.members, [&](const Filling& member) { return has_text(member, cells); });
}

// Also takes a member that the file lacks.
void CsvReader::read_tuple(const Filling& filling, Cells cells, std::byte* row, Arena& arena) {
  const Column& column = *filling.column;
  if (filling.members.empty() || (column.is_optional() && !has_text(filling, cells)))
    return values_.leave_out(column, row);
  column.place.set_null(row, false);
  for (const Filling& member : filling.members) read(member, cells, row, arena);
}

void CsvReader::check_width(Cells cells) {
  std::size_t width = cells.size();
  while (width > header_width_ && cells[width - 1].text.empty()) --width;
  if (width >= least_width_ && width <= header_width_) return;
  // The cells are likely out of place, so the faults of single columns would mislead.
  row_faults().clear();
  row_faults().add(RejectCode::Unreadable, fmt::format("the row has {}, but the header has {}",
                                                       counted(width, "cell"), header_width_));
}

}  // namespace weir
