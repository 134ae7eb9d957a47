#pragma once

#include <ostream>
#include <string>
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

#define CHECK_CONTAINS(text, part)                                         \
  do {                                                                     \
    const std::string& whole_text = text;                                  \
    CHECK_MESSAGE(whole_text.find(part) != std::string::npos, whole_text); \
  } while (false)
