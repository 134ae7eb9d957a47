#include "formats/csv/csv_header.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include <weir/error.hpp>

#include "base/text.hpp"
#include "formats/column_names.hpp"
#include "formats/lenient/ambiguity.hpp"
#include "formats/utf8.hpp"
#include "formats/value/value_text.hpp"

namespace weir {
namespace {

enum class Likeness { None, Loose, IgnoringCase, Exact };

Likeness likeness_of(std::string_view field, std::string_view name, std::string_view loose) {
  if (field == name) return Likeness::Exact;
  if (equal_ignoring_case(field, name)) return Likeness::IgnoringCase;
  return loose.empty() ? Likeness::None : Likeness::Loose;
}

std::string shown(std::string_view bytes) { return excerpt(as_utf8(bytes)); }

std::vector<std::string> unused_names(const CsvRecord& header, const std::vector<CellChoice>& choices) {
  std::vector<bool> is_used(header.cells.size());
  for (const CellChoice& choice : choices) {
    if (choice.cell) is_used[*choice.cell] = true;
    if (choice.date_cell) is_used[*choice.date_cell] = true;
  }
  std::vector<std::string> names;
  for (std::size_t i = 0; i < header.cells.size(); ++i) {
    if (!is_used[i] && !header.cells[i].text.empty()) names.emplace_back(header.cells[i].text);
  }
  return names;
}

std::optional<std::string> option_hint(const CsvRecord& header, const std::vector<std::string>& missing,
                                       bool has_no_column) {
  if (!is_utf8(header.raw)) return "the header's bytes are not UTF-8: " + Ambiguity::of_encoding("").hint;
  if (!has_no_column) return std::nullopt;
  if (header.raw.starts_with('{') || header.raw.starts_with("[{"))
    return "this seems to be JSON Lines, so give the option format = jsonl";
  const auto is_value = [](const CsvCell& cell) {
    return parse_double(cell.text) || parse_timestamp(cell.text);
  };
  if (std::ranges::any_of(header.cells, is_value))
    return "if the file has no header, give the option header = false, and columns go by position";
  const std::string line = lower_case(header.raw);
  const auto is_in_line = [&](const std::string& name) {
    return line.find(lower_case(name)) != std::string::npos;
  };
  if (header.cells.size() == 1 && missing.size() > 1 && std::ranges::all_of(missing, is_in_line))
    return "give the option delimiter, for what stands between the columns of: " + shown(header.raw);
  return std::nullopt;
}

}  // namespace

CsvHeader::CsvHeader(Schema fields) : fields_(std::move(fields)) {
  for (std::size_t i = 0; i < fields_.size(); ++i) by_loose_name_.emplace(loose_name(fields_[i].name), i);
}

CsvHeader::Matches CsvHeader::matches_in(std::span<const CsvCell> names) const {
  Matches matches{std::vector<CellChoice>(fields_.size()), std::nullopt};
  std::vector<Likeness> best(fields_.size(), Likeness::None);
  std::vector<std::optional<std::size_t>> rivals(fields_.size());
  std::vector<std::string> loose_names;
  for (std::size_t cell = 0; cell < names.size(); ++cell) {
    const std::string& loose = loose_names.emplace_back(loose_name(names[cell].text));
    const auto [first, end] = by_loose_name_.equal_range(loose);
    const auto likeness_to = [&](const auto& field) {
      return likeness_of(fields_[field.second].name, names[cell].text, loose);
    };
    // A cell is assigned only to the fields whose names it matches best.
    Likeness closest = Likeness::None;
    for (auto field = first; field != end; ++field) closest = std::max(closest, likeness_to(*field));
    for (auto field = first; field != end && closest != Likeness::None; ++field) {
      const std::size_t index = field->second;
      if (likeness_to(*field) != closest || closest < best[index]) continue;
      rivals[index] =
          closest == std::exchange(best[index], closest) ? matches.choices[index].cell : std::nullopt;
      matches.choices[index].cell = cell;
    }
  }
  for (std::size_t i = 0; i < fields_.size() && !matches.clash; ++i) {
    if (rivals[i]) matches.clash = {i, *rivals[i], *matches.choices[i].cell};
  }
  add_dates(loose_names, matches);
  add_unnamed(names, matches);
  return matches;
}

void CsvHeader::add_unnamed(std::span<const CsvCell> names, Matches& matches) const {
  if (has_numbered_fields()) return;
  for (const auto& [name, index] : by_loose_name_) {
    if (!name.starts_with("column") || matches.choices[index].cell) continue;
    const std::int64_t number = parse_long(name.substr(std::string_view("column").size())).value_or(0);
    if (number < 1 || number > std::ssize(names)) continue;
    const std::string_view own = names[number - 1].text;
    if (own.empty() || std::ranges::count(names, own, &CsvCell::text) > 1)
      matches.choices[index].cell = number - 1;
  }
}

// Many exports have the date in one column and the time of day in another.
void CsvHeader::add_dates(const std::vector<std::string>& loose_names, Matches& matches) const {
  const auto cell_called = [&](const std::string& name) {
    const auto found = std::ranges::find(loose_names, name);
    return found == loose_names.end() ? std::nullopt
                                      : std::optional<std::size_t>(found - loose_names.begin());
  };
  for (const auto& [name, index] : by_loose_name_) {
    if (fields_[index].type != Type::Timestamp) continue;
    CellChoice& choice = matches.choices[index];
    if (choice.cell && name.ends_with("time")) {
      choice.date_cell = cell_called(name.substr(0, name.size() - 4) + "date");
    } else if (!choice.cell && (name == "datetime" || name == "timestamp") && cell_called("time")) {
      choice.date_cell = cell_called("date");
      if (choice.date_cell) choice.cell = cell_called("time");
    }
  }
}

std::vector<CellChoice> CsvHeader::match_by_position() const {
  Matches matches;
  std::vector<std::string> loose_names;
  for (const Field& field : fields_) {
    matches.choices.push_back({loose_names.size()});
    loose_names.push_back(loose_name(field.name));
  }
  add_dates(loose_names, matches);
  return matches.choices;
}

std::vector<std::string> CsvHeader::field_names() const {
  std::vector<std::string> names;
  for (const Field& field : fields_) names.push_back(field.name);
  return names;
}

bool CsvHeader::has_numbered_fields() const {
  std::size_t position = 0;
  return std::ranges::all_of(fields_,
                             [&](const Field& field) { return field.name == numbered_name(position++); });
}

CsvHeader::Fit CsvHeader::fit_of(std::span<const CsvCell> names) const {
  const Matches matches = matches_in(names);
  Fit fit{.is_enough = true};
  for (std::size_t i = 0; i < fields_.size(); ++i) {
    const auto cell = matches.choices[i].cell;
    fit.named_fields += cell ? 1 : 0;
    fit.exact_names += cell && names[*cell].text == fields_[i].name ? 1 : 0;
    fit.is_enough &= cell || fields_[i].is_optional();
  }
  fit.is_enough &= fit.named_fields != 0;
  return fit;
}

std::vector<CellChoice> CsvHeader::match(const CsvRecord& header, const std::string& place,
                                         bool refuses_misspellings, Log& log) const {
  const auto [choices, clash] = matches_in(header.cells);
  if (clash) {
    const std::string& name = fields_[(*clash)[0]].name;
    const std::string_view one = header.cells[(*clash)[1]].text;
    const std::string_view other = header.cells[(*clash)[2]].text;
    if (one == other)
      throw Error(
          fmt::format("{}: the header has the column '{}' twice\n  hint: call it {} or {}, by its position",
                      place, shown(one), numbered_name((*clash)[1]), numbered_name((*clash)[2])));
    throw Error(fmt::format(
        "{}: the column '{}' may be '{}' or '{}' of the header\n  hint: name it exactly so, in double quotes",
        place, name, shown(one), shown(other)));
  }

  std::vector<std::string> missing;
  std::vector<std::string> needed;
  for (std::size_t i = 0; i < fields_.size(); ++i) {
    if (choices[i].cell) continue;
    missing.push_back(fields_[i].name);
    if (!fields_[i].is_optional()) needed.push_back(fields_[i].name);
  }
  if (missing.empty()) return choices;

  const std::vector<std::string> unused = unused_names(header, choices);
  const auto option = option_hint(header, missing, missing.size() == fields_.size());
  const std::string hint = option.value_or("the header is: " + shown(header.raw));
  if (missing.size() == fields_.size()) {
    throw Error(fmt::format("{}: no column matches: the header has no column {}\n  hint: {}", place,
                            missing_columns(missing, unused), hint));
  }
  if (!needed.empty()) {
    throw Error(fmt::format(
        "{}: the header has no column {}, which the stream needs as NOT NULL or as its TIME\n  hint: {}",
        place, missing_columns(needed, unused), hint));
  }
  // A last cell with no name is only a delimiter at the end of the line.
  const bool has_unnamed_column =
      std::ranges::any_of(std::span(header.cells).first(header.cells.size() - 1),
                          [](const auto& cell) { return trimmed(cell.text).empty(); });
  if (refuses_misspellings && (!unused.empty() || has_unnamed_column)) {
    throw Error(fmt::format(
        "{}: the header lacks the table's column {} and has the unknown column '{}'\n  hint: {}", place,
        missing_columns(missing, unused), unused.empty() ? "" : shown(unused.front()), kMisspellingHint));
  }
  log.warning(fmt::format("{}: the header has no column {}, so every row has NULL or the DEFAULT there{}",
                          place, missing_columns(missing, unused), option ? "\n  hint: " + hint : ""));
  return choices;
}

}  // namespace weir
