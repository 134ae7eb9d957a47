// Builds rows from values, and writes rows and rejections as short texts that tests can compare.
#pragma once

#include <string>
#include <vector>

#include <fmt/core.h>

#include "base/text.hpp"
#include "formats/value/value_text.hpp"
#include "schema/rejection.hpp"

namespace weir::testing {

/// Writes a row as in `1|IBM|NULL`.
inline std::string row_text(const RowLayout& layout, const std::byte* row) {
  std::vector<std::string> values;
  for (const Column& column : layout.columns()) {
    std::string& text = values.emplace_back(column.place.is_null(row) ? "NULL" : "");
    if (text.empty()) append_column(text, column, row);
  }
  return joined(values, "|");
}

/// Writes a rejection's code and message as in ` !2 the message`.
inline std::string rejection_text(const Rejection& rejection) {
  return fmt::format(" !{} {}", static_cast<int>(rejection.code), rejection.message);
}

/// Writes a row's origin as in ` @t.csv:3 <the raw text>`.
inline std::string origin_text(const RowOrigin& origin) {
  return fmt::format(" @{} <{}>", origin.source, origin.raw);
}

/// The row borrows strings from `values`.
inline std::vector<std::byte> row_of(const RowLayout& layout, const std::vector<Value>& values) {
  std::vector<std::byte> row(layout.size());
  for (std::size_t i = 0; i < values.size(); ++i) layout[i].write(row.data(), values[i]);
  return row;
}

}  // namespace weir::testing
