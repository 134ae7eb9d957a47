// Writes and parses times by a strftime format, such as `%Y-%m-%d %H:%M:%S`.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/time/time_zone.hpp"

namespace weir {

/// The specifiers are those that DuckDB has. Names of months and weekdays are English.
class TimeFormat {
 public:
  /// Throws an Error for an unknown specifier.
  explicit TimeFormat(std::string_view format);

  void append(std::string& out, Nanos time, const TimeZone& zone) const;
  /// The finest unit that the format shows, from a day to a second: all local times within one such unit have
  /// the same text. It is 0 if the format has a fraction, an offset or a zone.
  Nanos granularity() const;

  /// Throws an Error if the format has a specifier that can be written but not parsed.
  void check_readable() const;
  /// Parts that the format lacks default to 1900-01-01 00:00 in `zone`. A year of two digits is from 1969 to
  /// 2068. Returns nothing unless the whole text matches.
  std::optional<Nanos> parse(std::string_view text, const TimeZone& zone) const;

  struct Piece {
    char character;
    bool is_specifier = false;
    bool is_padded = true;
  };

 private:
  void add(std::string_view format);

  std::vector<Piece> pieces_;
};

}  // namespace weir
