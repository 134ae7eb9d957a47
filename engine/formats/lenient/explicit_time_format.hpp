#pragma once

#include "formats/lenient/lenient_time.hpp"
#include "formats/value/time_format.hpp"

namespace weir {

/// What the option `time_format` says.
struct ExplicitTimeFormat {
  /// What a bare number is.
  enum class Numbers { Unsaid, Epochs, SpreadsheetDays, Formatted };

  /// Takes a format of strftime, `epoch`, `spreadsheet` or nothing. Throws an Error for anything else.
  explicit ExplicitTimeFormat(std::string_view text);

  /// A date with points has its day first, unless the format has points too.
  DayOrder order_of(std::string_view date) const {
    return has_points || date.substr(0, 3).find('.') == std::string_view::npos ? order : DayOrder::Unknown;
  }

  std::optional<TimeFormat> format;
  bool has_zone = false;
  bool has_points = false;
  /// Of a time of day at its end that is written as one number, or 0.
  std::size_t time_digits = 0;
  Numbers numbers = Numbers::Unsaid;
  DayOrder order = DayOrder::Unknown;
  /// Then no other spelling is safe beside it.
  bool has_year_day_month = false;
};

}  // namespace weir
