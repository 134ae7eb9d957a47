// How the names in a file are matched with those of a stream.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace weir {

/// What is left of a name without its letter case, spaces and punctuation.
std::string loose_name(std::string_view name);

/// For a column that has none. `position` counts from 0.
inline std::string numbered_name(std::size_t position) { return "column" + std::to_string(position + 1); }

/// For a text that lacks a table's column and has an unknown one.
constexpr std::string_view kMisspellingHint =
    "correct the name, so that stored values are not lost; or send all the columns, or no others";

/// Lists the columns that a file lacks, each with its near miss among the file's `spare` names.
std::string missing_columns(const std::vector<std::string>& missing, const std::vector<std::string>& unused);

}  // namespace weir
