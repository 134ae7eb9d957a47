// Guesses the layout of a CSV file: its delimiter, any title lines to skip, and whether it has a header.
#pragma once

#include "formats/csv/header_search.hpp"
#include "formats/text_options.hpp"

namespace weir::tools {

/// Finds the table in the file's first lines, from the shapes of their records alone. What `options`
/// specifies is not guessed.
TableStart guess_table(std::string_view lines, const TextOptions& options);

}  // namespace weir::tools
