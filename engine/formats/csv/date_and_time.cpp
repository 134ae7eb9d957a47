#include "formats/csv/date_and_time.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/text.hpp"
#include "formats/column_names.hpp"
#include "formats/utf8.hpp"

namespace weir {
namespace {

// Whether the text is only a time of day, rather than a full timestamp, a date or an epoch.
bool is_time_of_day(std::string_view text) {
  const std::size_t digits = std::ranges::find_if_not(text, is_digit) - text.begin();
  if (digits != text.size()) return digits >= 1 && digits <= 2 && text[digits] == ':';
  return (digits >= 1 && digits <= 7) || (digits == 9 && text < "24");
}

// Spreadsheets and data frames write a date as its midnight.
std::string_view date_in(const CsvCell& cell) {
  const std::string_view text = trimmed(cell.text);
  const std::size_t end = text.find_last_of(" T");
  const bool has_midnight = end != std::string_view::npos && text.find(':', end) != std::string_view::npos &&
                            text.find_first_not_of("0:.", end + 1) == std::string_view::npos;
  return has_midnight ? text.substr(0, end) : text;
}

std::string_view qualifier_in(std::string_view name) {
  const std::string loose = loose_name(name);
  for (const std::string_view word : {"expir", "expdate", "settle", "value", "valuta", "matur", "deliver",
                                      "due", "pay", "exdate", "effective"}) {
    if (loose.find(word) != std::string::npos) return word;
  }
  return {};
}

}  // namespace

DateJoiner::DateJoiner(ValueReader& values, const TextOptions& options, std::string file, Log& log)
    : values_(values), file_(std::move(file)), log_(log), is_from_network_(options.is_from_network) {
  const ExplicitTimeFormat format(options.time_format);
  time_digits_ = format.time_digits;
  has_format_without_date_ = format.is_time_of_day;
}

void DateJoiner::start(std::vector<std::string> names) {
  for (std::string& name : names) {
    cells_.push_back({std::move(name)});
    if (is_name_of_date(cells_.back().name)) add_date_cell(cells_.size() - 1);
  }
  for (const std::size_t cell : date_cells_) cells_[cell].zone = StatedZone::in_name(cells_[cell].name);
}

void DateJoiner::add(const Column& column, const CellChoice& choice) {
  CellInfo& cell = cells_[*choice.cell];
  cell.zone = StatedZone::in_name(cell.name);
  cell.is_called_time = loose_name(cell.name).find("time") != std::string::npos;
  if (cell.zone) values_.state_zone(column, *cell.zone);
  add_date_cell(*choice.cell);
}

void DateJoiner::add_date_cell(std::size_t cell) {
  const auto place = std::ranges::lower_bound(date_cells_, cell);
  cells_[cell].qualifier = qualifier_in(cells_[cell].name);
  if (place == date_cells_.end() || *place != cell) date_cells_.insert(place, cell);
}

bool DateJoiner::read(const Column& column, const CellChoice& choice, Cells cells, std::byte* row,
                      Arena& arena) {
  const std::string_view time = trimmed(cells[*choice.cell].text);
  if (!is_time_of_day(time)) return false;
  const bool has_colon = time.find(':') != std::string_view::npos;
  CellInfo& own = cells_[*choice.cell];
  if (!always_joins(column, choice) &&
      (!(has_colon || (own.is_called_time && time.size() == 6)) || values_.is_time(time, column)))
    return false;

  const auto shown = [&](std::size_t cell) { return excerpt(as_utf8(cells_[cell].name)); };
  const auto ask = [&](std::string cause) {
    values_.add_column_ambiguity(
        column, row, time,
        {std::move(cause),
         "read it as an interval t beside its date d, and compute the time with AS ((d + t)::timestamp AT "
         "TIME ZONE 'UTC'). Name its zone there, and not in the option timezone"});
    return true;
  };
  std::optional<std::size_t> date = choice.date_cell;
  for (const std::size_t cell : choice.date_cell ? std::span<std::size_t>() : date_cells_) {
    if (cell == *choice.cell || cell >= cells.size() ||
        date_in(cells[cell]).find(':') != std::string_view::npos)
      continue;
    if (const auto first = std::exchange(date, cell))
      return ask(fmt::format("whose date may be that in '{}' or in '{}'", shown(*first), shown(cell)));
  }
  if (!date || *date >= cells.size()) return false;
  if (!choice.date_cell) {
    const std::string_view qualifier = cells_[*date].qualifier;
    if (is_from_network_ || (!qualifier.empty() && qualifier != own.qualifier))
      return ask(fmt::format("whose date may not be that in '{}'", shown(*date)));
    if (!std::exchange(own.has_logged_date, true))
      log_.info(fmt::format("{}: the times of day in '{}' take their date from '{}'", file_,
                            shown(*choice.cell), shown(*date)));
  }

  if (!own.zone && cells_[*date].zone) values_.state_zone(column, *cells_[*date].zone);
  joined_.assign(date_in(cells[*date])).append(" ");
  // Restore the leading zeros that spreadsheets drop from a number.
  if (time.size() < time_digits_ && !has_colon) joined_.append(time_digits_ - time.size(), '0');
  joined_ += time;
  values_.read_text(joined_, column, row, arena);
  return true;
}

}  // namespace weir
