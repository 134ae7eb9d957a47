#include "formats/json/json_row.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "formats/utf8.hpp"
#include "formats/value/value_text.hpp"
#include "schema/packed_list.hpp"

namespace weir {
namespace {

bool needs_escape(char c) { return c == '"' || c == '\\' || static_cast<unsigned char>(c) < ' '; }

void append_escape(std::string& out, char c) {
  switch (c) {
    case '"': out += "\\\""; break;
    case '\\': out += "\\\\"; break;
    case '\n': out += "\\n"; break;
    case '\r': out += "\\r"; break;
    case '\t': out += "\\t"; break;
    default: fmt::format_to(std::back_inserter(out), "\\u{:04x}", static_cast<int>(c));
  }
}

void append_json_string(std::string& out, std::string_view bytes) {
  out += '"';
  while (true) {
    const auto plain = static_cast<std::size_t>(std::ranges::find_if(bytes, needs_escape) - bytes.begin());
    append_as_utf8(out, bytes.substr(0, plain));
    if (plain == bytes.size()) break;
    append_escape(out, bytes[plain]);
    bytes.remove_prefix(plain + 1);
  }
  out += '"';
}

void append_json_array(std::string& out, const RowLayout& layout, const char* list, TimePrecision precision) {
  const ListElements elements(layout, list);
  out += '[';
  for (std::size_t i = 0; i < elements.size(); ++i) {
    if (i != 0) out += ',';
    append_json_value(out, layout[0], elements[i], precision);
  }
  out += ']';
}

}  // namespace

void append_json_value(std::string& out, const Column& column, RowRef row, TimePrecision precision) {
  const Type& type = column.type;
  if (column.place.is_null(row.bytes)) {
    out += "null";
    return;
  }
  if (type == Type::String) return append_json_string(out, row.text(column.place).view());
  if (type == Type::Tuple) return append_json_object(out, column.members, row, precision);
  if (type == Type::List)
    return append_json_array(out, *column.elements, row.text(column.place).data, precision);
  const bool is_quoted = type == Type::Timestamp || type == Type::Blob ||
                         (type == Type::Double && !std::isfinite(column.place.load<double>(row.bytes)));
  if (is_quoted) out += '"';
  append_column(out, column, row, precision);
  if (is_quoted) out += '"';
}

void append_json_object(std::string& out, const std::vector<Column>& columns, RowRef row,
                        TimePrecision precision) {
  out += '{';
  for (const Column& column : columns) {
    if (&column != columns.data()) out += ',';
    append_json_string(out, column.name);
    out += ':';
    append_json_value(out, column, row, precision);
  }
  out += '}';
}

std::string json_row(const RowLayout& layout, const std::byte* row) {
  std::string out;
  append_json_object(out, layout.columns(), row);
  return out;
}

}  // namespace weir
