// Reads timestamps leniently under a file's time options, and reports those that are ambiguous.
#pragma once

#include <map>

#include "formats/lenient/ambiguity.hpp"
#include "formats/lenient/explicit_time_format.hpp"
#include "formats/lenient/stated_zone.hpp"
#include "formats/text_options.hpp"
#include "schema/row_layout.hpp"

namespace weir {

class TimeSniffer {
 public:
  explicit TimeSniffer(const TextOptions& options);

  /// Whether a time that was parsed as ISO 8601 or as an epoch can mean nothing else. If so, and there are no
  /// time options, `read` is not needed.
  static bool is_unambiguous(std::string_view text, Nanos time) {
    return time >= kMinUnambiguousEpoch || (text.size() > 4 && text[4] == '-');
  }
  bool has_options() const { return has_options_; }

  LenientResult<Nanos> read(std::string_view text, const Column& column);
  /// Sets the zone of the column's times that have none of their own.
  void state_zone(const Column& column, StatedZone zone);
  /// During a look-ahead the columns' latest times are not updated.
  void set_is_looking_ahead(bool is_looking_ahead) { is_looking_ahead_ = is_looking_ahead; }

 private:
  /// An epoch before this one, in 1982, could also be a date that is written as one number.
  static constexpr Nanos kMinUnambiguousEpoch = 400'000'000 * kSecond;

  /// What a column's header and other values have shown.
  struct ColumnHistory {
    std::optional<StatedZone> zone;
    /// Whether the column has had a date like 19/11/2024, and one like 11/19/2024.
    bool has_day_first = false;
    bool has_month_first = false;
    /// The previous time, which places a time in a repeated hour.
    Nanos latest = kNoTime;
  };

  LenientResult<Nanos> read_any(std::string_view text, const Column& column, ColumnHistory& history);
  LenientResult<Nanos> read_number(std::string_view text, const ColumnHistory& history) const;
  LenientResult<Nanos> read_in_either_order(std::string_view text, bool has_short_year,
                                            ColumnHistory& history);
  LenientResult<Nanos> to_instant(const LenientTime& time, const ColumnHistory& history);
  LenientResult<Nanos> read_abbreviated(const LenientTime& time, const ColumnHistory& history) const;
  LenientResult<Nanos> in_column_zone(Int128 wall_time, const ColumnHistory& history) const;
  LenientResult<Nanos> in_zone(Int128 wall_time, const TimeZone& zone, const ColumnHistory& history) const;

  ExplicitTimeFormat explicit_format_;
  bool has_zone_;
  TimeZone zone_;
  std::optional<RepeatedHour> repeated_hour_;
  bool has_options_;
  bool keeps_history_;
  bool is_looking_ahead_ = false;

  /// Caches the zone that a value named most recently.
  TimeZone named_zone_;
  std::map<const Column*, ColumnHistory> histories_;
};

}  // namespace weir
