#include "formats/csv/csv_writer.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "base/text.hpp"
#include "formats/csv/csv_splitter.hpp"
#include "formats/csv/formula_guard.hpp"
#include "formats/value/value_text.hpp"
#include "weir/error.hpp"

namespace weir {
namespace {

bool needs_quotes(std::string_view text) {
  if (text.empty() || is_csv_padding(text.front()) || is_csv_padding(text.back())) return true;
  return std::ranges::any_of(text, [](char c) { return c == ',' || c == '"' || c == '\n' || c == '\r'; });
}

void append_quoted(std::string& out, std::string_view text, bool needs_guard = false) {
  out += '"';
  if (needs_guard) out += kFormulaGuard;
  for (const char c : text) {
    if (c == '"') out += '"';
    out += c;
  }
  out += '"';
}

void append_text(std::string& out, std::string_view text, CsvWriter::Audience audience) {
  const bool needs_guard = audience == CsvWriter::Audience::Spreadsheet && needs_formula_guard(text);
  if (needs_quotes(text)) return append_quoted(out, text, needs_guard);
  if (needs_guard) out += kFormulaGuard;
  out += text;
}

}  // namespace

CsvWriter::CsvWriter(const RowLayout& layout, Audience audience, TimePrecision precision)
    : audience_(audience), precision_(precision) {
  std::ranges::copy_if(layout.parts(), std::back_inserter(columns_),
                       [](const Column& part) { return part.type != Type::Tuple; });
  std::set<std::string_view> paths;
  for (const Column& column : columns_) {
    if (!paths.insert(column.path).second)
      throw Error(
          fmt::format("CSV cannot tell the column '{}' from a tuple's member: rename it, or write JSON Lines",
                      column.path));
  }
}

void CsvWriter::append_header(std::string& out) const {
  for (const Column& column : columns_) {
    if (&column != columns_.data()) out += ',';
    // Without quotes, a byte order mark at the start of a name would be taken for the file's own.
    if (column.path.starts_with(kByteOrderMark)) {
      append_quoted(out, column.path);
    } else {
      append_text(out, column.path, audience_);
    }
  }
  out += '\n';
}

void CsvWriter::append_row(std::string& out, const std::byte* row) const {
  for (const Column& column : columns_) {
    if (&column != columns_.data()) out += ',';
    append_csv_cell(out, column, row, audience_, precision_);
  }
  out += '\n';
}

void append_csv_cell(std::string& out, const Column& column, const std::byte* row,
                     CsvWriter::Audience audience, TimePrecision precision) {
  if (column.place.is_null(row)) return;
  if (column.type == Type::String) return append_text(out, column.place.load<Text>(row).view(), audience);
  if (column.type != Type::Blob && !column.type.is_nested())
    return append_column(out, column, row, precision);
  std::string text;
  append_column(text, column, row, precision);
  append_text(out, text, audience);
}

}  // namespace weir
