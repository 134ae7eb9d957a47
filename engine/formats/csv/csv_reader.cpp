#include "formats/csv/csv_reader.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/text.hpp"
#include "schema/row_copy.hpp"
#include "weir/error.hpp"

namespace weir {
namespace {

// Flattens tuples into one field for each cell. A field is named by its path, and is NOT NULL only if every
// row needs it.
void add_cell_fields(const std::vector<Column>& columns, Nullability parent, Schema& fields) {
  for (const Column& column : columns) {
    const bool needs_value = parent == Nullability::NotNull && !column.is_optional();
    if (column.type != Type::Tuple) fields.push_back({column.path, column.type, needs_value});
    add_cell_fields(column.members, nullable_if(!needs_value), fields);
  }
}

Schema cell_fields(const RowLayout& layout, std::optional<std::size_t> time_part) {
  Schema fields;
  add_cell_fields(layout.columns(), Nullability::NotNull, fields);
  // The header must have the TIME column: a DEFAULT may fill an empty cell, but cannot replace every time.
  if (time_part) fields[*find_field(fields, layout.parts()[*time_part].path)].not_null = true;
  return fields;
}

}  // namespace

CsvReader::CsvReader(ByteReader& file, const std::string& name, RowLayout layout,
                     std::optional<std::size_t> time_part, Log& log, const TextOptions& options)
    : RowReader(file, name, options, options.is_live ? DecimalPoints::Trusted : DecimalPoints::Untrusted),
      layout_(std::move(layout)),
      log_(log),
      has_header_(options.has_header),
      has_formula_guards_(options.has_formula_guards),
      refuses_misspellings_(options.refuses_misspellings),
      delimiter_(options.delimiter),
      live_options_(options.is_live ? std::optional(options) : std::nullopt),
      header_(cell_fields(layout_, time_part)),
      search_(header_, options),
      sections_(buffer(), options, log),
      dates_(values(), options, name, log),
      default_row_(layout_.size()) {
  layout_.write_defaults(default_row_.data());
}

void CsvReader::await_header() {
  while (has_header_ && !start_table()) fill();
}

bool CsvReader::start_table() {
  return has_started_ = has_started_ || (has_header_ ? take_header() : map_by_position());
}

bool CsvReader::find_header() {
  if (sections_.is_chosen()) {
    const std::optional<char> delimiter = sections_.seek();
    if (delimiter) start_scanner(*delimiter);
    return delimiter.has_value();
  }
  const auto start = search_.advance(buffer());
  if (!start) return false;
  has_header_ = start->has_header;
  if (!has_header_) return true;
  bool has_title = false;
  for (std::size_t i = 0; i < start->lines_before; ++i) {
    const std::string_view line = first_line(buffer().lines());
    has_title |= line.find_first_not_of(std::string(kUsualDelimiters) + ' ') != std::string_view::npos;
    buffer().take(line.size());
  }
  if (has_title)
    log_.info(fmt::format("{}: skipped {} above the header", name(), counted(start->lines_before, "line")));
  start_scanner(start->delimiter);
  return true;
}

bool CsvReader::take_header() {
  if (!scanner_ && !find_header()) return false;
  if (!has_header_) return map_by_position();
  const CsvRecord* header = scanner_->next();
  if (header == nullptr) {
    if (!at_end()) return false;
    throw Error(
        fmt::format("cannot read {}: it is empty, but CSV needs a header that names the columns", name()));
  }
  if (header->cells.empty())
    buffer().fail(scanner_->position().line, "a quote in the header is never closed");
  header_width_ = header->cells.size();
  sections_.start(*header, scanner_->position().line);
  std::vector<std::string> names;
  for (const CsvCell& cell : header->cells) names.emplace_back(cell.text);
  dates_.start(std::move(names));
  choose_cells(header_.match(*header, fmt::format("{}:{}", name(), scanner_->position().line),
                             refuses_misspellings_, log_));
  return true;
}

bool CsvReader::map_by_position() {
  assumes_commas_ = !delimiter_ && is_from_network();
  if (!delimiter_) delimiter_ = assumes_commas_ ? ',' : delimiter_of_rows(buffer(), header_.size());
  if (!delimiter_) return false;
  start_scanner(*delimiter_);
  header_width_ = header_.size();
  dates_.start(header_.field_names());
  choose_cells(header_.match_by_position());
  return true;
}

void CsvReader::start_scanner(char delimiter) {
  scanner_.emplace(buffer(), delimiter, has_formula_guards_);
  if (live_options_) scanner_->reject_stray_quotes(std::bind_front(&CsvReader::is_row, this));
}

bool CsvReader::is_row(const CsvRecord& line) const {
  if (!has_started_) return true;
  if (!fits(width_of(line.cells)) || std::ranges::all_of(line.cells, &CsvCell::is_blank)) return false;
  ColumnFaults faults;
  ValueReader values(faults, *live_options_, DecimalPoints::Trusted);
  Arena arena;
  std::vector<std::byte> row = default_row_;
  for (const CellMapping& mapping : mappings_) {
    if (!mapping.cell || mapping.date_cell || line.cells[*mapping.cell].text.empty()) continue;
    values.read_text(line.cells[*mapping.cell].text, *mapping.column, row.data(), arena);
  }
  return faults.empty() || values.ambiguity();
}

const std::byte* CsvReader::stray_quote_row(Arena& arena) {
  std::byte* row = arena.allocate(layout_.size());
  for (const Column& column : layout_.columns()) column.write(row, {});
  row_faults().add(RejectCode::Unreadable, "a quote opens in this row and is not closed");
  return row;
}

void CsvReader::choose_cells(std::span<const CellChoice> choices) {
  for (const CellChoice& choice : choices)
    min_width_ = std::max(min_width_, choice.cell ? *choice.cell + 1 : 0);
  for (const Column& column : layout_.columns()) {
    CellMapping mapping = mapping_of(column, choices);
    if (!mapping.cell && mapping.members.empty()) continue;
    reads_only_bytes_ &= column.type.is_bytes() || column.type == Type::Tuple;
    mappings_.push_back(std::move(mapping));
  }
  if (!sections_.needs_first_row()) expect_plain_lines();
}

void CsvReader::expect_plain_lines() {
  if (assumes_commas_ || sections_.is_chosen() ||
      kUsualDelimiters.find(scanner_->delimiter()) == std::string_view::npos)
    return;
  std::vector<LineShape::Value> cells(header_width_);
  for (const CellMapping& mapping : mappings_) {
    if (!mapping.cell || dates_.always_joins(*mapping.column, mapping) ||
        cells[*mapping.cell].column != nullptr)
      return;
    cells[*mapping.cell].column = mapping.column;
  }
  expect_shape(layout_, scanner_->delimiter(), cells);
}

CsvReader::CellMapping CsvReader::mapping_of(const Column& column, std::span<const CellChoice>& choices) {
  if (column.type == Type::Timestamp && choices.front().cell) dates_.add(column, choices.front());
  if (column.type != Type::Tuple) return {std::exchange(choices, choices.subspan(1)).front(), &column};
  CellMapping mapping{{}, &column};
  for (const Column& member : column.members) mapping.members.push_back(mapping_of(member, choices));
  return mapping;
}

const std::byte* CsvReader::read_row(Arena& arena) {
  if (!has_started_ && !start_table()) return nullptr;
  bool lacks_first_row = sections_.needs_first_row();
  while (const CsvRecord* record = sections_.next(*scanner_)) {
    if (lacks_first_row && !sections_.needs_first_row()) [[unlikely]] {
      lacks_first_row = false;
      expect_plain_lines();
    }
    start_row({scanner_->position()}, record->raw);
    if (record->cells.empty()) [[unlikely]]
      return stray_quote_row(arena);
    if (is_looking_ahead()) learn_from(*record);
    std::byte* row = arena.allocate(layout_.size());
    copy_words(row, default_row_.data(), layout_.size());
    for (const CellMapping& mapping : mappings_) read(mapping, record->cells, row, arena);
    if (record->cells.size() != header_width_) check_width(record->cells);
    if (assumes_commas_) [[unlikely]]
      check_delimiter(record->raw);
    if ((!faults().empty() || record->cells.front().text.empty()) && is_no_row(*record)) [[unlikely]]
      continue;
    if (!faults().empty() && !check_section(*record)) [[unlikely]]
      return nullptr;
    keep_strings(layout_, row, arena);
    return row;
  }
  return nullptr;
}

void CsvReader::go_back_to(const RowPlace& place) {
  RowReader::go_back_to(place);
  sections_.return_to_chosen();
}

bool CsvReader::check_section(const CsvRecord& record) {
  const auto [kind, hint] = sections_.boundary_at(record, *scanner_);
  if (kind == CsvSections::Boundary::Kind::Found)
    buffer().fail(line(), "another section starts here, under its own header", hint);
  return kind == CsvSections::Boundary::Kind::None;
}

// Files with semicolons often have decimal commas, so in those the unused columns count as evidence too.
void CsvReader::learn_from(const CsvRecord& record) {
  if (scanner_->delimiter() != ';') return;
  for (const CsvCell& cell : record.cells) values().learn_from(cell.text);
}

// Whether the record should be skipped: a repeated header where files were concatenated, or an empty row from
// a program that quotes every cell.
bool CsvReader::is_no_row(const CsvRecord& record) const {
  const auto is_quoted_nothing = [](const CsvCell& cell) { return cell.text.empty() && !cell.is_blank(); };
  if (!reads_only_bytes_ && std::ranges::all_of(record.cells, is_quoted_nothing)) return true;
  return !faults().empty() && has_header_ && sections_.repeats_header(record);
}

inline void CsvReader::read(const CellMapping& mapping, Cells cells, std::byte* row, Arena& arena) {
  const Column& column = *mapping.column;
  if (!mapping.cell) return read_tuple(mapping, cells, row, arena);
  if (*mapping.cell >= cells.size()) return column.place.set_null(row, true);
  const CsvCell& cell = cells[*mapping.cell];
  if (cell.form == CsvCell::Form::Broken)
    return values().add_unreadable(column, row, "goes on after its closing quote:", cell.text);
  if (column.type == Type::Timestamp && dates_.read(column, mapping, cells, row, arena)) return;
  const bool is_verbatim =
      cell.form == CsvCell::Form::Bare || column.type == Type::String || column.type == Type::Blob;
  const std::string_view text = is_verbatim ? cell.text : trimmed(cell.text);
  if (is_verbatim ? cell.is_blank() : text.empty()) return values().write_default(column, row);
  values().read_text(text, column, row, arena);
}

bool CsvReader::has_text(const CellMapping& mapping, Cells cells) {
  if (mapping.cell) return *mapping.cell < cells.size() && !cells[*mapping.cell].is_blank();
  return std::ranges::any_of(mapping.members,
                             [&](const CellMapping& member) { return has_text(member, cells); });
}

// Reads a tuple column from its members' cells. It also handles a tuple's member that the file lacks, which
// has neither a cell nor members.
void CsvReader::read_tuple(const CellMapping& mapping, Cells cells, std::byte* row, Arena& arena) {
  const Column& column = *mapping.column;
  if (mapping.members.empty() || (column.is_optional() && !has_text(mapping, cells)))
    return values().write_default(column, row);
  column.place.set_null(row, false);
  for (const CellMapping& member : mapping.members) read(member, cells, row, arena);
}

std::size_t CsvReader::width_of(Cells cells) const {
  std::size_t width = cells.size();
  while (width > header_width_ && cells[width - 1].text.empty()) --width;
  return width;
}

void CsvReader::check_width(Cells cells) {
  const std::size_t width = width_of(cells);
  if (fits(width)) return;
  // The cells are likely out of place, so the faults of single columns would mislead.
  values().clear_faults();
  row_faults().add(
      RejectCode::Unreadable,
      fmt::format("the row has {}, but the {} has {}{}", counted(width, "cell"),
                  has_header_ ? "header" : "stream", header_width_,
                  header_width_ == 1 && !delimiter_
                      ? "; if its commas are part of the value, give the option delimiter = \";\""
                      : ""));
}

// Rejects a row that may use another delimiter. Its width cannot show that: `A;12,5` has two cells when split
// at commas too.
void CsvReader::check_delimiter(std::string_view raw) {
  if (raw.find_first_of(kUsualDelimiters.substr(1)) == std::string_view::npos) return;
  const std::string likely = likely_delimiters(raw, header_width_);
  if (likely == ",") return;
  values().clear_faults();
  row_faults().add(RejectCode::Unreadable,
                   fmt::format("the row may have '{}' between its cells: give the option delimiter",
                               printable(likely.substr(likely.size() - 1))));
}

}  // namespace weir
