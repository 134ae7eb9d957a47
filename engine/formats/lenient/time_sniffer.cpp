#include "formats/lenient/time_sniffer.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include <fmt/core.h>

#include <weir/error.hpp>

#include "base/text.hpp"
#include "base/time/calendar.hpp"
#include "base/time/zone_abbreviation.hpp"
#include "formats/value/exact_amount.hpp"
#include "formats/value/java_time_pattern.hpp"
#include "formats/value/value_text.hpp"

namespace weir {
namespace {

using Numbers = ExplicitTimeFormat::Numbers;

// A spreadsheet's serial number for January 1, 1970.
constexpr std::uint64_t kDayOf1970 = 25'569;
// The size of a smaller epoch does not tell its unit, and the number more likely counts from midnight.
constexpr Nanos kMinEpoch = 100'000'000 * kSecond;
constexpr auto kZoneHint = R"(give the option timezone, as in timezone = "America/New_York")";

bool is_number(std::string_view text) {
  take_sign(text);
  return ExactAmount::parse(text).has_value();
}

bool is_date_alone(std::string_view text) {
  return text.size() <= std::string_view("02-Jan-2024").size() && text.find(':') == std::string_view::npos &&
         LenientTime::parse(text, DayOrder::Unknown);
}

// Whether the zone's abbreviation, in winter or in summer, starts with this letter or is only a number.
bool may_have_initial(const TimeZone& zone, char initial) {
  constexpr Nanos kJanuary2020 = 1'577'836'800 * kSecond;
  return std::ranges::any_of(std::array{kJanuary2020, kJanuary2020 + 182 * kDay}, [&](Nanos time) {
    const std::string own = abbreviation_at(time, zone);
    return is_digit(own.back()) || own.front() == initial;
  });
}

// Converts a spreadsheet's serial number, rounded to the millisecond, as a spreadsheet holds no finer time.
std::optional<Int128> spreadsheet_time(std::string_view text) {
  const auto days = ExactAmount::parse(text);
  if (!days) return std::nullopt;
  const Int128 milliseconds =
      (Int128{days->numerator} * (kDay / kMillisecond) + days->denominator / 2) / days->denominator;
  return (Int128{days->whole} - kDayOf1970) * kDay + milliseconds * kMillisecond;
}

Ambiguity number_ambiguity() {
  return {"which is a number that may count from 1970, from midnight or in days, or spell a date",
          R"(give the option time_format = "epoch", "spreadsheet" or a format like "%y%m%d". To count from )"
          "midnight, read it as a number, and compute the time with AS (...)"};
}

// The formats have `/` for the date's separator, and `Y` for its year.
Ambiguity order_ambiguity(std::string_view cause, std::string formats, std::string_view text,
                          bool has_short_year) {
  std::ranges::replace(formats, '/', text[text.find_first_of("-/.")]);
  if (has_short_year) std::ranges::replace(formats, 'Y', 'y');
  return {std::string(cause), "give the option time_format = " + formats};
}

}  // namespace

TimeSniffer::TimeSniffer(const TextOptions& options)
    : explicit_format_(options.time_format),
      has_zone_(options.timezone.has_value()),
      zone_(options.timezone.value_or(TimeZone())),
      repeated_hour_(options.repeated_hour),
      has_options_(has_zone_ || !options.time_format.empty()),
      keeps_history_(!options.is_from_network) {}

LenientResult<Nanos> TimeSniffer::read(std::string_view text, const Column& column) {
  ColumnHistory& history = histories_[&column];
  LenientResult<Nanos> result = read_any(text, column, history);
  // A date alone raises no question about the header's zone.
  if (result.ambiguity && history.zone && !history.zone->zone && is_date_alone(text)) {
    std::optional<StatedZone> stated = std::exchange(history.zone, {});
    result = read_any(text, column, history);
    history.zone = std::move(stated);
  }
  if (result.value && keeps_history_ && !is_looking_ahead_) history.latest = *result.value;
  return result;
}

void TimeSniffer::state_zone(const Column& column, StatedZone zone) {
  if (const auto& known = histories_[&column].zone; known && known->text == zone.text) return;
  if (!zone.zone && has_zone_ && (zone.initial == 0 || may_have_initial(zone_, zone.initial)))
    zone.zone = zone_;
  has_options_ |= !zone.zone || zone.zone->name() != "UTC" || zone.offset != 0;
  histories_[&column].zone = std::move(zone);
}

LenientResult<Nanos> TimeSniffer::read_any(std::string_view text, const Column& column,
                                           ColumnHistory& history) {
  static const TimeZone utc;
  if (const std::string& pattern = column.time_pattern; !pattern.empty()) {
    const auto time = parse_time_by_pattern(text, pattern);
    if (!time) return {text.ends_with('Z') ? parse_iso_time(text) : std::nullopt};
    return pattern.find_first_of("XZz") == std::string::npos ? in_column_zone(*time, history)
                                                             : LenientResult<Nanos>{time};
  }
  if (const auto time = explicit_format_.format ? explicit_format_.format->parse(text, utc) : std::nullopt)
    return explicit_format_.has_zone ? LenientResult<Nanos>{time} : in_column_zone(*time, history);
  if (is_number(text)) return read_number(text, history);
  // Text that does not match `time_format` is still parsed leniently, as other columns may be written
  // otherwise.
  const auto parsed = explicit_format_.has_year_day_month
                          ? std::nullopt
                          : LenientTime::parse(text, explicit_format_.order_of(text));
  if (!parsed) return {};
  if (parsed->needs_order) return read_in_either_order(text, parsed->has_short_year, history);
  return to_instant(*parsed, history);
}

LenientResult<Nanos> TimeSniffer::read_number(std::string_view text, const ColumnHistory& history) const {
  if (explicit_format_.numbers == Numbers::Epochs) return {parse_epoch(text)};
  const auto epoch = parse_epoch(text);
  if (epoch && *epoch >= kMinUnambiguousEpoch &&
      (explicit_format_.numbers != Numbers::Formatted || text.size() > 10))
    return {epoch};
  if (explicit_format_.numbers == Numbers::Formatted &&
      !(explicit_format_.is_time_of_day && text.size() == 8 && is_date_alone(text)))
    return {};
  if (explicit_format_.numbers == Numbers::SpreadsheetDays) {
    const auto time = spreadsheet_time(text);
    return time ? in_column_zone(*time, history) : LenientResult<Nanos>{};
  }
  const auto date = LenientTime::parse(text, DayOrder::Unknown);
  if (date && (text.size() == 8 || !epoch) && as_timestamp(date->wall_time))
    return in_column_zone(date->wall_time, history);
  // Zero is the same time in every unit, and feeds send it for a time that they lack.
  const bool is_small = epoch && *epoch != 0 && std::abs(*epoch) < kMinEpoch;
  if (is_small || (epoch && date && as_timestamp(date->wall_time))) return {{}, number_ambiguity()};
  return {epoch};
}

// A date like 19/11/2024 has one meaning, and shows the order of the column's later dates.
LenientResult<Nanos> TimeSniffer::read_in_either_order(std::string_view text, bool has_short_year,
                                                       ColumnHistory& history) {
  const auto day_first = LenientTime::parse(text, DayOrder::DayFirst);
  const auto month_first = LenientTime::parse(text, DayOrder::MonthFirst);
  const auto ask = [&](std::string_view cause, const char* formats = R"("%m/%d/%Y" or "%d/%m/%Y")") {
    return LenientResult<Nanos>{{}, order_ambiguity(cause, formats, text, has_short_year)};
  };
  if (!day_first && !month_first) return {};
  if (!month_first && has_short_year)
    return ask("whose year may stand first or last", R"("%d/%m/%Y" or "%Y/%m/%d")");
  if (keeps_history_ && !is_looking_ahead_) {
    history.has_day_first |= !month_first;
    history.has_month_first |= !day_first;
  }
  if (history.has_day_first && history.has_month_first)
    return ask("whose column has dates with the day first, and others with the month first");
  if (!day_first || history.has_month_first) return to_instant(*month_first, history);
  if (!month_first || history.has_day_first ||
      (!has_short_year && day_first->wall_time == month_first->wall_time))
    return to_instant(*day_first, history);
  return ask("whose day and month may stand in either order");
}

LenientResult<Nanos> TimeSniffer::to_instant(const LenientTime& time, const ColumnHistory& history) {
  if (time.offset) return {as_timestamp(time.wall_time - *time.offset)};
  if (time.zone.find('/') != std::string_view::npos) {
    try {
      if (named_zone_.name() != time.zone) named_zone_ = TimeZone(time.zone);
    } catch (const Error&) {
      return {};
    }
    return in_zone(time.wall_time, named_zone_, history);
  }
  if (time.zone.empty()) return in_column_zone(time.wall_time, history);
  if (has_zone_) return read_abbreviated(time, history);
  return {{}, Ambiguity{"whose zone has only a short name, and countries share those", kZoneHint}};
}

LenientResult<Nanos> TimeSniffer::read_abbreviated(const LenientTime& time,
                                                   const ColumnHistory& history) const {
  const auto first = as_timestamp(zone_.first_instant_from(time.wall_time));
  if (!first) return {};
  for (const Nanos instant : {*first, as_timestamp(zone_.instant_of(time.wall_time)).value_or(*first)}) {
    if (abbreviation_at(instant, zone_) == time.zone && zone_.wall_time(instant) == time.wall_time)
      return {instant};
  }
  // The abbreviation is not the zone's own at that time. Accept it if the first letter agrees (ET has no
  // season, and some write EST all year), or if the zone's own abbreviation is only a number.
  const std::string own = abbreviation_at(*first, zone_);
  if (!is_digit(own.back()) && own.front() != time.zone.front()) {
    return {{},
            Ambiguity{fmt::format("whose zone is not {}", zone_.name()),
                      "give the option timezone for the zone that the times are in"}};
  }
  return in_zone(time.wall_time, zone_, history);
}

LenientResult<Nanos> TimeSniffer::in_column_zone(Int128 wall_time, const ColumnHistory& history) const {
  const std::optional<StatedZone>& stated = history.zone;
  if (stated && stated->zone) return in_zone(wall_time - stated->offset, *stated->zone, history);
  if (!stated) return in_zone(wall_time, zone_, history);
  return {{},
          Ambiguity{fmt::format("whose zone the header calls {}, which is not {}", excerpt(stated->text),
                                has_zone_ ? zone_.name() : "a zone's full name"),
                    kZoneHint}};
}

LenientResult<Nanos> TimeSniffer::in_zone(Int128 wall_time, const TimeZone& zone,
                                          const ColumnHistory& history) const {
  const auto first = as_timestamp(zone.first_instant_from(wall_time));
  const auto second = as_timestamp(zone.instant_of(wall_time));
  // A bare date is never ambiguous, even in a country that changes its clocks at midnight.
  if (!first || !second || first == second || wall_time % kDay == 0) return {first};
  if (zone.wall_time(*first) != wall_time) {
    return {{},
            Ambiguity{fmt::format("which clocks in {} skipped", zone.name()),
                      "give the option timezone for the zone that the times are in",
                      Ambiguity::Kind::MaybeDamage}};
  }
  if (!repeated_hour_) {
    return {{},
            Ambiguity{fmt::format("which clocks in {} showed twice", zone.name()),
                      R"(give the option repeated_hour = "in_order", "first" or "second")"}};
  }
  // Compare with the middle of the repeated hour, so that a slightly late row is not mistaken for the clocks
  // going back.
  const bool has_gone_back =
      history.latest >= std::min(*first + (*second - *first) / 2, zone.offset_range_at(*second).begin);
  return {repeated_hour_ == RepeatedHour::Second || (repeated_hour_ == RepeatedHour::InOrder && has_gone_back)
              ? second
              : first};
}

}  // namespace weir
