// Helpers for checking error messages and lists of lines.
#pragma once

#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include <doctest/doctest.h>

#include <weir/error.hpp>

#include "base/text.hpp"

namespace weir::testing {

using Lines = std::vector<std::string>;

/// The text of the Error that `action` throws.
template <class Action>
std::string error_of(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "(no error)";
}

}  // namespace weir::testing

template <>
struct doctest::StringMaker<weir::testing::Lines> {
  static String convert(const weir::testing::Lines& lines) {
    return ("[" + weir::joined(lines, "]\n[") + "]").c_str();
  }
};

// Checks that `text` contains `part`. The lambda keeps a text that is part of a temporary alive for the whole
// check.
#define CHECK_CONTAINS(text, part)                                           \
  [](const std::string& whole_text, std::string_view wanted) {               \
    CHECK_MESSAGE(whole_text.find(wanted) != std::string::npos, whole_text); \
  }(text, part)
