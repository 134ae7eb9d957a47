#pragma once

#include "formats/csv/header_search.hpp"
#include "formats/text_options.hpp"

namespace weir::tools {

/// Finds the table in the first lines of a CSV file by their shapes alone, where the options do not say.
TableStart guess_table(std::string_view lines, const TextOptions& options);

}  // namespace weir::tools
