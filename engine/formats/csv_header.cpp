#include "formats/csv_header.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/core.h>

#include <weir/error.hpp>

#include "base/text.hpp"
#include "formats/missing_columns.hpp"
#include "formats/utf8.hpp"

namespace weir {
namespace {

constexpr std::array<std::pair<char, std::string_view>, 3> kOtherSeparators{
    {{';', "semicolons"}, {'\t', "tabs"}, {'|', "bars"}}};

std::string shown(std::string_view bytes) { return excerpt(as_utf8(bytes)); }

// The names in the header that no field has.
std::vector<std::string> spare_names(const CsvRecord& header, const Schema& schema) {
  std::vector<std::string> names;
  for (const CsvCell& cell : header.cells) {
    if (!cell.text.empty() && !find_field(schema, cell.text)) names.emplace_back(cell.text);
  }
  return names;
}

std::optional<std::string> format_hint(const std::vector<std::string>& missing,
                                       const std::vector<std::string>& spare) {
  if (!spare.empty() && spare.front().starts_with('{'))
    return "this seems to be JSON Lines, so give the option format = jsonl";
  for (const std::string& cell : spare) {
    const auto is_in_cell = [&](const std::string& name) {
      return lower_case(cell).find(lower_case(name)) != std::string::npos;
    };
    for (const auto& [separator, plural] : kOtherSeparators) {
      if (cell.find(separator) != std::string::npos && std::ranges::any_of(missing, is_in_cell)) {
        return fmt::format("the columns seem to be separated by {}, and only commas are supported yet",
                           plural);
      }
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::optional<std::size_t>> match_header(const CsvRecord& header, const std::string& file_name,
                                                     const Schema& schema, Log& log) {
  const std::string place = fmt::format("{}:{}", file_name, header.line);
  std::vector<std::optional<std::size_t>> cells(schema.size());
  for (std::size_t cell = 0; cell < header.cells.size(); ++cell) {
    const auto field = find_field(schema, header.cells[cell].text);
    if (field && std::exchange(cells[*field], cell)) {
      throw Error(fmt::format("{}: the header has the column '{}' twice", place, schema[*field].name));
    }
  }

  std::vector<std::string> missing;
  std::vector<std::string> needed;
  for (std::size_t i = 0; i < schema.size(); ++i) {
    if (cells[i]) continue;
    missing.push_back(schema[i].name);
    if (!schema[i].is_optional()) needed.push_back(schema[i].name);
  }
  if (missing.empty()) return cells;

  const std::vector<std::string> spare = spare_names(header, schema);
  const auto separator = format_hint(missing, spare);
  const std::string hint = separator.value_or("the header is: " + shown(header.raw));
  if (missing.size() == schema.size()) {
    throw Error(fmt::format("{}: no column matches: the header has no column {}\n  hint: {}", place,
                            missing_columns(missing, spare), hint));
  }
  if (!needed.empty()) {
    throw Error(fmt::format(
        "{}: the header has no column {}, which the stream needs as NOT NULL or as its TIME\n  hint: {}",
        place, missing_columns(needed, spare), hint));
  }
  log.warning(fmt::format("{}: the header has no column {}, so every row has NULL or the DEFAULT there{}",
                          place, missing_columns(missing, spare), separator ? "\n  hint: " + hint : ""));
  return cells;
}

}  // namespace weir
