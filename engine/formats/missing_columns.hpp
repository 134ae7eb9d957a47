#pragma once

#include <string>
#include <vector>

namespace weir {

/// Lists the columns that a file lacks, each with its near miss among the file's `spare` names.
std::string missing_columns(const std::vector<std::string>& missing, const std::vector<std::string>& spare);

}  // namespace weir
