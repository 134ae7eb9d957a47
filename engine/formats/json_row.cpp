#include "formats/json_row.hpp"

#include <cmath>

#include <fmt/core.h>

#include "formats/utf8.hpp"
#include "formats/value_text.hpp"

namespace weir {
namespace {

void append_json_string(std::string& out, std::string_view bytes) {
  out += '"';
  for (const char c : as_utf8(bytes)) {
    switch (c) {
      case '"': out += "\\\""; break;
      case '\\': out += "\\\\"; break;
      case '\n': out += "\\n"; break;
      case '\r': out += "\\r"; break;
      case '\t': out += "\\t"; break;
      default:
        if (static_cast<unsigned char>(c) < ' ') {
          out += fmt::format("\\u{:04x}", static_cast<int>(c));
        } else {
          out += c;
        }
    }
  }
  out += '"';
}

bool has_json_literal(const Column& column, const std::byte* row) {
  if (column.type == Type::Double) return std::isfinite(column.place.load<double>(row));
  return column.type != Type::String && column.type != Type::Timestamp;
}

void append_json_value(std::string& out, const Column& column, const std::byte* row) {
  if (column.place.is_null(row)) {
    out += "null";
  } else if (has_json_literal(column, row)) {
    append_column(out, column, row);
  } else {
    std::string text;
    append_column(text, column, row);
    append_json_string(out, text);
  }
}

}  // namespace

std::string json_row(const RowLayout& layout, const std::byte* row) {
  std::string out = "{";
  for (const Column& column : layout.columns()) {
    if (out.size() > 1) out += ',';
    append_json_string(out, column.name);
    out += ':';
    append_json_value(out, column, row);
  }
  return out + '}';
}

}  // namespace weir
