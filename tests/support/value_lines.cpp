#include "support/value_lines.hpp"

#include <weir/error.hpp>

#include "support/row_text.hpp"

namespace weir::testing {
namespace {

Value value_of(std::string_view text, const Type& type) {
  if (text == "NULL") return {};
  const bool is_seconds = type == Type::Timestamp && text.starts_with('@');
  if (auto value = is_seconds ? parse_value(text.substr(1), Type::Interval) : parse_value(text, type))
    return *value;
  throw Error(fmt::format("'{}' is no {}", text, type.name()));
}

std::string text_of(const Value& value, const Type& type) {
  const Nanos* time = type == Type::Timestamp ? std::get_if<Nanos>(&value) : nullptr;
  const bool is_seconds = time != nullptr && *time > -30 * kDay && *time < 30 * kDay;
  const RowLayout layout({{"", is_seconds ? Type::Interval : type}});
  const std::vector<Value> values{value};
  return (is_seconds ? "@" : "") + row_text(layout, row_of(layout, values).data());
}

}  // namespace

std::vector<Value> values_of(std::string_view line, const Schema& schema) {
  std::vector<Value> values;
  for (const Field& field : schema) {
    const std::size_t bar = line.find('|');
    if ((bar == std::string_view::npos) != (&field == &schema.back()))
      throw Error(fmt::format("the row needs {}", counted(schema.size(), "value")));
    values.push_back(value_of(line.substr(0, bar), unconstrained(field).type));
    line.remove_prefix(bar + 1);
  }
  return values;
}

std::string line_of(const std::vector<Value>& values, const Schema& schema) {
  std::vector<std::string> texts(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) texts[i] = text_of(values[i], schema[i].type);
  return joined(texts, "|");
}

std::vector<std::string> lines_of(const Outputs& outputs) {
  std::vector<std::string> lines;
  for (const OutputRow& row : outputs) lines.push_back(row.stream + " " + line_of(row.values, row.schema));
  return lines;
}

}  // namespace weir::testing
