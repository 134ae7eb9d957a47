#include "formats/row_converter.hpp"

#include <algorithm>

#include "formats/binary/binary_codec.hpp"
#include "formats/value/value_text.hpp"
#include "schema/row_copy.hpp"
#include "schema/widening.hpp"

namespace weir {

RowConverter::RowConverter(const Schema& from, const Schema& to, Types types) : from_(from), to_(to) {
  for (const Field& field : to) {
    const auto source = find_field(from, field.name);
    const bool fits = source && (types == Types::Any || from[*source].type == field.type ||
                                 widens_to(from[*source].type, field.type));
    sources_.push_back(fits ? source : std::nullopt);
  }
}

bool RowConverter::is_needed(const Schema& from, const Schema& to) {
  const auto stored = [](const Schema& schema) {
    std::string bytes;
    BinaryWriter(bytes).schema(schema);
    return bytes;
  };
  return stored(from) != stored(to);
}

std::vector<std::string> RowConverter::lost_columns() const {
  std::vector<std::string> names;
  for (std::size_t i = 0; i < from_.columns().size(); ++i) {
    if (std::ranges::count(sources_, std::optional(i)) == 0) names.push_back(from_[i].name);
  }
  return names;
}

std::byte* RowConverter::convert(const std::byte* row, Arena& arena) {
  std::vector<Value> values;
  unfit_column_.reset();
  for (const Column& column : to_.columns()) {
    const std::optional<std::size_t>& source = sources_[values.size()];
    Value& value = values.emplace_back(source ? from_[*source].read(row) : column.default_value);
    if (!source || is_null(value) || from_[*source].type == column.type) continue;
    std::string text;
    append_column(text, from_[*source], row);
    value = parse_value(text, unconstrained(column)).value_or(Value());
    if (is_null(value)) unfit_column_ = column.name;
  }
  std::byte* converted = arena.allocate(to_.size());
  std::memset(converted, 0, to_.size());
  to_.write(converted, values);
  keep_strings(to_, converted, arena);
  return converted;
}

}  // namespace weir
