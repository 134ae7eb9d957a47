// Chooses the parser or writer for a type.
#include "formats/column_text.hpp"

#include <array>
#include <utility>

#include <fmt/format.h>

#include "formats/value_text.hpp"

namespace weir {
namespace {

std::optional<std::int32_t> parse_int(std::string_view text) {
  const auto value = parse_long(text);
  if (!value || !std::in_range<std::int32_t>(*value)) return std::nullopt;
  return static_cast<std::int32_t>(*value);
}

template <class T>
bool store(const std::optional<T>& value, Place place, std::byte* row) {
  if (value) place.store(row, *value);
  return value.has_value();
}

void append_integer(std::string& out, std::int64_t value) {
  const fmt::format_int text(value);
  out.append(text.data(), text.size());
}

}  // namespace

bool parse_column(std::string_view text, const Column& column, std::byte* row) {
  const Place place = column.place;
  switch (column.type.kind()) {
    case Type::Null: return false;
    case Type::Bool: return store(parse_bool(text), place, row);
    case Type::Int: return store(parse_int(text), place, row);
    case Type::Long: return store(parse_long(text), place, row);
    case Type::Double: return store(parse_double(text), place, row);
    case Type::String: return store(std::optional(Text::of(text)), place, row);
    case Type::Timestamp: return store(parse_timestamp(text), place, row);
    case Type::Interval: return store(parse_interval(text), place, row);
  }
  __builtin_unreachable();
}

std::optional<Value> parse_value(std::string_view text, Type type) {
  // A place with no null bit, in a row that is as wide as the widest value.
  const Column column{{.name = {}, .type = type}, Place{}};
  std::array<std::byte, sizeof(Text)> row{};
  if (!parse_column(text, column, row.data())) return std::nullopt;
  return column.read(row.data());
}

void append_column(std::string& out, const Column& column, const std::byte* row) {
  const Place place = column.place;
  switch (column.type.kind()) {
    case Type::Null: break;
    case Type::Bool: out += place.load<bool>(row) ? "true" : "false"; break;
    case Type::Int: append_integer(out, place.load<std::int32_t>(row)); break;
    case Type::Long: append_integer(out, place.load<std::int64_t>(row)); break;
    case Type::Double: append_double(out, place.load<double>(row)); break;
    case Type::String: out += place.load<Text>(row).view(); break;
    case Type::Timestamp: append_timestamp(out, place.load<Nanos>(row)); break;
    case Type::Interval: append_interval(out, place.load<Nanos>(row)); break;
  }
}

}  // namespace weir
