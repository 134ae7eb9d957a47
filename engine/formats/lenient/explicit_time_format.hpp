// The parsed value of the option `time_format`, and what it implies for times that are written otherwise.
#pragma once

#include "formats/lenient/lenient_time.hpp"
#include "formats/value/strftime_format.hpp"

namespace weir {

struct ExplicitTimeFormat {
  /// How a time that is only a number is interpreted.
  enum class Numbers { Unspecified, Epochs, SpreadsheetDays, Formatted };

  /// Accepts a strftime format, `epoch`, `spreadsheet` or an empty string. Throws an Error for anything else.
  explicit ExplicitTimeFormat(std::string_view text);

  /// The order of day and month for a date that does not match the format. A date with points, like
  /// 02.01.2024, follows the format's order only if the format has points too. Otherwise its day is first.
  DayOrder order_of(std::string_view date) const {
    return has_points || date.substr(0, 3).find('.') == std::string_view::npos ? order : DayOrder::Unknown;
  }

  std::optional<TimeFormat> format;
  bool has_zone = false;
  bool has_points = false;
  /// Whether the format has no date, like `%H:%M`.
  bool is_time_of_day = false;
  /// If the format ends with a time of day that has no separators, like `%H%M%S`, its digits. Otherwise 0.
  std::size_t time_digits = 0;
  Numbers numbers = Numbers::Unspecified;
  DayOrder order = DayOrder::Unknown;
  /// Whether the format's order is year, day, month. Lenient parsing is then off, as it would swap the last
  /// two.
  bool has_year_day_month = false;
};

}  // namespace weir
