#include "tools/field_text.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "base/text.hpp"
#include "formats/value/value_text.hpp"
#include "schema/packed_list.hpp"

namespace weir::tools {
namespace {

std::string in_quotes(std::string_view text, char quote) {
  std::string result(1, quote);
  for (const char c : text) result.append(c == quote ? 2 : 1, c);
  return result + quote;
}

std::string blob_literal(std::string_view bytes) {
  std::string text;
  for (const char byte : bytes) text += fmt::format("\\x{:02X}", static_cast<unsigned char>(byte));
  return in_quotes(text, '\'') + "::blob";
}

std::string literal_text(const Column& column, RowRef row) {
  if (column.place.is_null(row.bytes)) return "NULL";
  std::vector<std::string> parts;
  for (const Column& member : column.members)
    parts.push_back(name_text(member.name) + ": " + literal_text(member, row));
  if (column.type == Type::Tuple) return fmt::format("{{{}}}", joined(parts));
  if (column.type == Type::List) {
    const ListElements elements(*column.elements, row.text(column.place).data);
    for (std::size_t i = 0; i < elements.size(); ++i)
      parts.push_back(literal_text((*column.elements)[0], elements[i]));
    return fmt::format("[{}]", joined(parts));
  }
  std::string text;
  append_column(text, column, row);
  switch (column.type.kind()) {
    case Type::String: return in_quotes(text, '\'');
    case Type::Blob: return blob_literal(row.text(column.place).view());
    case Type::Timestamp: return "TIMESTAMP " + in_quotes(text, '\'');
    case Type::Interval:
      return "INTERVAL " + in_quotes(interval_in_words(column.place.load<Nanos>(row.bytes)), '\'');
    case Type::Double:
      return std::isfinite(column.place.load<double>(row.bytes)) ? text : in_quotes(text, '\'') + "::double";
    default: return text;
  }
}

std::string default_text(const Field& field) {
  const RowLayout layout({field});
  std::vector<std::byte> row(layout.size());
  layout.write_defaults(row.data());
  return literal_text(layout[0], row.data());
}

std::string type_text(const Type& type) {
  if (type == Type::List) return type_text(type.element()) + "[]";
  if (type != Type::Tuple || type.is_capture()) return type.name();
  std::vector<std::string> members;
  std::ranges::transform(type.members(), std::back_inserter(members), field_text);
  return fmt::format("({})", joined(members));
}

}  // namespace

std::string name_text(const std::string& name) {
  const auto is_letter = [](char c) {
    return c == '_' || is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') ||
           static_cast<unsigned char>(c) >= 0x80;
  };
  return !is_digit(name.front()) && std::ranges::all_of(name, is_letter) ? name : in_quotes(name, '"');
}

std::string field_text(const Field& field) {
  std::string text = name_text(field.name) + " " + type_text(field.type);
  if (field.not_null) text += field.is_key ? " KEY" : " NOT NULL";
  if (!is_null(field.default_value)) text += " DEFAULT " + default_text(field);
  if (!field.comment.empty()) text += " COMMENT " + in_quotes(field.comment, '\'');
  return text;
}

std::string origin_text(const Field& field) {
  if (!field.lineage || field.lineage->time_kind != TimeKind::Instant)
    return field.where.file ? "from " + field.where.file_and_line() : "built in";
  std::vector<std::string> parts = field.lineage->history;
  if (!field.lineage->parents.empty())
    parts.insert(parts.begin(), "inherited from " + joined(field.lineage->parents));
  if (!field.time_pattern.empty()) parts.push_back("PATTERN " + excerpt(field.time_pattern));
  return joined(parts, "; ");
}

}  // namespace weir::tools
