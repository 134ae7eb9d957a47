#include "formats/lenient/explicit_time_format.hpp"

#include <algorithm>

#include <fmt/core.h>

#include <weir/error.hpp>

#include "base/text.hpp"

namespace weir {
namespace {

// Translates the specifiers that C's strftime has and TimeFormat lacks. `%f` becomes `%n`, so that a fraction
// may have up to nine digits.
std::string_view spelled_out(char letter) {
  switch (letter) {
    case 'D': return "%m/%d/%y";
    case 'e': return "%d";
    case 'f': return "%n";
    case 'k': return "%H";
    case 'l': return "%I";
    case 'r': return "%I:%M:%S %p";
    case 'R': return "%H:%M";
    default: return "";
  }
}

std::string with_common_specifiers(std::string_view text) {
  std::string format;
  for (std::size_t at = 0; at < text.size();) {
    const std::string_view piece = text.substr(at, text[at] == '%' ? 2 : 1);
    format += piece.size() == 2 && !spelled_out(piece[1]).empty() ? spelled_out(piece[1]) : piece;
    at += piece.size();
  }
  return format;
}

std::string specifiers_in(std::string_view format) {
  std::string letters;
  for (std::size_t at = 0; (at = format.find('%', at)) != std::string_view::npos;) {
    at += format.substr(at).starts_with("%-") ? 3 : 2;
    letters += format.substr(at - 1, 1);
  }
  return letters;
}

}  // namespace

ExplicitTimeFormat::ExplicitTimeFormat(std::string_view text) {
  if (text == "epoch" || text == "%s") numbers = Numbers::Epochs;
  if (text == "spreadsheet") numbers = Numbers::SpreadsheetDays;
  if (text.empty() || numbers != Numbers::Unspecified) return;
  if (text.find('%') == std::string_view::npos) {
    throw Error(
        fmt::format("'{}' has no specifier; write a format like '%m/%d/%Y %H:%M', or epoch or spreadsheet",
                    excerpt(text)));
  }
  const std::string common = with_common_specifiers(text);
  format.emplace(common).check_readable();

  std::string example;
  format->append(example, 0, TimeZone());
  if (std::ranges::all_of(example, is_digit)) numbers = Numbers::Formatted;
  has_points = common.find("%m.") != std::string::npos;
  if (common.find("%H%M") != std::string::npos)
    time_digits = common.ends_with("%H%M")     ? 4
                  : common.ends_with("%H%M%S") ? 6
                  : common.ends_with("%S%g")   ? 9
                                               : 0;
  const std::string letters = specifiers_in(common);
  has_zone = letters.find_first_of("zZ") != std::string::npos || text.ends_with('Z');
  is_time_of_day = letters.find_first_of("YymbBdjcFx") == std::string::npos;
  const std::size_t day = letters.find('d');
  const std::size_t month = letters.find('m');
  if (day == std::string::npos || month == std::string::npos) return;
  if (letters.find_first_of("Yy") < std::min(day, month)) {
    has_year_day_month = day < month;
  } else {
    order = day < month ? DayOrder::DayFirst : DayOrder::MonthFirst;
  }
}

}  // namespace weir
