// Writes a column's value as text, by dispatching on its type. Declared in value/value_text.hpp.
#include <fmt/format.h>

#include "formats/json/json_row.hpp"
#include "formats/value/base64.hpp"
#include "formats/value/decimal_text.hpp"
#include "formats/value/value_text.hpp"

namespace weir {
namespace {

void append_integer(std::string& out, std::int64_t value) {
  const fmt::format_int text(value);
  out.append(text.data(), text.size());
}

}  // namespace

void append_column(std::string& out, const Column& column, RowRef row, TimePrecision precision) {
  const Place place = column.place;
  switch (column.type.kind()) {
    case Type::Null: break;
    case Type::Bool: out += place.load<bool>(row.bytes) ? "true" : "false"; break;
    case Type::Int: append_integer(out, place.load<std::int32_t>(row.bytes)); break;
    case Type::Long: append_integer(out, place.load<std::int64_t>(row.bytes)); break;
    case Type::Decimal: append_decimal(out, column.load_decimal(row.bytes), column.type.scale()); break;
    case Type::Double: append_double(out, place.load<double>(row.bytes)); break;
    case Type::String: out += row.text(place).view(); break;
    case Type::Timestamp: append_timestamp(out, place.load<Nanos>(row.bytes), precision); break;
    case Type::Interval: append_interval(out, place.load<Nanos>(row.bytes)); break;
    case Type::Blob: append_base64(out, row.text(place).view()); break;
    case Type::Tuple:
    case Type::List: append_json_value(out, column, row, precision);
  }
}

}  // namespace weir
