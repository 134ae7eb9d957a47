#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/time/time_zone.hpp"

namespace weir {

/// A format of strftime and strptime, with the specifiers that DuckDB has. Names are English.
class TimeFormat {
 public:
  /// Throws an Error for an unknown specifier.
  explicit TimeFormat(std::string_view format);

  void append(std::string& out, Nanos time, const TimeZone& zone) const;
  /// The day, hour, minute or second of a wall clock throughout which the text is the same. Else 0.
  Nanos grain() const;

  /// Throws an Error if it has a specifier that can only be written.
  void check_readable() const;
  /// What the format leaves out is that of 1900-01-01 00:00 in `zone`. A year of two digits is from 1969 to
  /// 2068. Nothing unless all the text fits.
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
