#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/log.hpp"
#include "formats/csv_scanner.hpp"
#include "schema/schema.hpp"

namespace weir {

/// For each field, the cell of the header that has its name. Logs one warning if fields are missing. Throws
/// an Error if one of those needs a value, if all are missing, or if a name that is in use stands twice.
std::vector<std::optional<std::size_t>> match_header(const CsvRecord& header, const std::string& file_name,
                                                     const Schema& schema, Log& log);

}  // namespace weir
