// Matches the column names in a file with those of a stream.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace weir {

/// Normalizes a name for loose matching: folds its case, and drops spaces and punctuation.
std::string loose_name(std::string_view name);

/// Whether a column of this name is likely to hold dates.
bool is_name_of_date(std::string_view name);

/// The name of a column that the file leaves unnamed. `position` counts from 0.
inline std::string numbered_name(std::size_t position) { return "column" + std::to_string(position + 1); }

/// The hint for input that lacks one of a table's columns and also has an unknown column.
constexpr std::string_view kMisspellingHint =
    "correct the name, so that stored values are not lost; or send all the columns, or no others";

/// Lists the columns that a file lacks, for a message. Each comes with its likely misspelling, if the file's
/// `unused` names have one.
std::string missing_columns(const std::vector<std::string>& missing, const std::vector<std::string>& unused);

}  // namespace weir
