#pragma once

#include "formats/time_format.hpp"
#include "formats/written_time.hpp"

namespace weir {

/// What the option `time_format` says.
struct GivenTimeFormat {
  /// What a bare number is.
  enum class Numbers { Unsaid, Epochs, SpreadsheetDays, Formatted };

  /// Takes a format of strftime, `epoch`, `spreadsheet` or nothing. Throws an Error for anything else.
  explicit GivenTimeFormat(std::string_view text);

  std::optional<TimeFormat> format;
  bool has_zone = false;
  Numbers numbers = Numbers::Unsaid;
  DayOrder order = DayOrder::Unknown;
  /// Then no other spelling is safe beside it.
  bool has_year_day_month = false;
};

}  // namespace weir
