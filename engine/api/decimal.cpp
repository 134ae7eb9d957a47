// Implements the parsing and formatting of weir::Decimal.
#include "weir/decimal.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "formats/value/decimal_text.hpp"
#include "weir/error.hpp"

namespace weir::detail {
namespace {

[[noreturn]] void refuse(std::string_view text, int precision, int scale) {
  throw Error(fmt::format("'{}' is no {}", excerpt(text), Type::decimal(precision, scale).name()));
}

}  // namespace

void refuse_decimal(Int128 units, int precision, int scale) {
  refuse(decimal_text(units, scale), precision, scale);
}

Int128 parse_decimal(std::string_view text, int precision, int scale) {
  const auto number = DecimalText::parse(text);
  if (const auto units = number ? number->units(Type::decimal(precision, scale)) : std::nullopt)
    return *units;
  refuse(text, precision, scale);
}

std::string decimal_text(Int128 units, int scale) {
  std::string text;
  append_decimal(text, units, scale);
  return text;
}

double decimal_double(Int128 units, int scale) { return decimal_as_double(units, scale); }

}  // namespace weir::detail
