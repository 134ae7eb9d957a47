// Converts decimals to and from text, digit by digit and never through a double.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/int128.hpp"
#include "weir/schema.hpp"

namespace weir {

/// A number as it is written: `-12.50`, `.5`, `1e-4`.
class DecimalText {
 public:
  /// What to do with fractional digits beyond the type's scale.
  enum class Extra { Refuse, Round };

  static std::optional<DecimalText> parse(std::string_view text);

  /// Returns the number as a count of the type's smallest unit, or nothing if it does not fit. Leading and
  /// trailing zeros always fit. With `Round`, halves round away from zero.
  std::optional<Int128> units(const Type& decimal, Extra extra_digits = Extra::Refuse) const;
  /// The decimal type with exactly the digits that are written, or nothing if there are too many.
  std::optional<Type> own_type() const;

 private:
  bool is_negative_ = false;
  std::string_view whole_;
  std::string_view fraction_;
  std::int32_t exponent_ = 0;
};

/// Writes all `scale` fractional digits, including trailing zeros.
void append_decimal(std::string& out, Int128 units, int scale);
/// Returns the nearest double.
double decimal_as_double(Int128 units, int scale);

}  // namespace weir
