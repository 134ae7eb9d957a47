// Recognizes the words that databases, spreadsheets and data frames write for a missing value.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "base/text.hpp"

namespace weir {

inline bool is_null_word(std::string_view text) {
  static constexpr auto kWords = std::to_array<std::string_view>(
      {"null", "NA", "N/A", "#N/A", "<NA>", "-", "--", "\u2013", "\u2014", "\\N", "NaN", "NaT", "None"});
  return text.starts_with("#N/A ") || std::ranges::any_of(kWords, [&](std::string_view word) {
           return word.size() == text.size() && equal_ignoring_case(word, text);
         });
}

}  // namespace weir
