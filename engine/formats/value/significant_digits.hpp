// Tells whether a number has lost digits on its way through a double.
#pragma once

#include <string>
#include <string_view>

#include "base/text.hpp"

namespace weir {

/// The digits of a number such as `-0.0250e3`, without its exponent and the zeros at either end: "25".
inline std::string significant_digits(std::string_view number) {
  std::string digits;
  for (const char c : number.substr(0, number.find_first_of("eE"))) {
    if (is_digit(c) && (c != '0' || !digits.empty())) digits += c;
  }
  digits.erase(digits.find_last_not_of('0') + 1);
  return digits;
}

}  // namespace weir
