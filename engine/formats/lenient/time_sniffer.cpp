#include "formats/lenient/time_sniffer.hpp"

#include <algorithm>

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

// A spreadsheet's serial numbers for January 1 of 1970, 2000 and 2037.
constexpr std::uint64_t kDayOf1970 = 25'569;
constexpr std::uint64_t kDayOf2000 = 36'526;
constexpr std::uint64_t kDayOf2037 = 50'041;

bool is_number(std::string_view text) {
  take_sign(text);
  return ExactAmount::parse(text).has_value();
}

// Converts a spreadsheet's serial number, rounded to the millisecond, as a spreadsheet holds no finer time.
std::optional<Int128> spreadsheet_time(std::string_view text) {
  const auto days = ExactAmount::parse(text);
  if (!days) return std::nullopt;
  const Int128 milliseconds =
      (Int128{days->numerator} * (kDay / kMillisecond) + days->denominator / 2) / days->denominator;
  return (Int128{days->whole} - kDayOf1970) * kDay + milliseconds * kMillisecond;
}

bool is_recent_year(std::string_view digits) { return digits.starts_with("19") || digits.starts_with("20"); }

std::optional<Ambiguity> epoch_ambiguity(std::string_view text) {
  const auto ambiguity = [](std::string_view rival, std::string_view format) {
    return Ambiguity{fmt::format("which may be {} or a time in the 1970s", rival),
                     fmt::format(R"(give the option time_format = "{}", or time_format = "epoch")", format)};
  };
  const auto amount = ExactAmount::parse(text);
  if (amount && amount->whole >= kDayOf2000 && amount->whole < kDayOf2037)
    return ambiguity("a spreadsheet's day number", "spreadsheet");
  if (text.size() == 12 && is_recent_year(text) && LenientTime::parse(text, DayOrder::Unknown))
    return ambiguity("a date with its hour and minute", "%Y%m%d%H%M");
  if (text.size() == 6 && (text[0] == '0' || LenientTime::parse("20" + std::string(text), DayOrder::Unknown)))
    return ambiguity("a date with a short year", "%y%m%d");
  if (text.size() != 8 || !is_recent_year(text.substr(4))) return std::nullopt;
  const auto [less, more] = std::minmax({text.substr(0, 2), text.substr(2, 2)});
  if (less < "01" || less > "12" || more > "31") return std::nullopt;
  return ambiguity("a date that ends with its year", text.substr(2, 2) > "12" ? "%m%d%Y" : "%d%m%Y");
}

Ambiguity day_order_ambiguity(std::string_view text) {
  const std::size_t first = text.find_first_of("-/.");
  const std::string_view year = text.substr(text.find(text[first], first + 1) + 1, 3);
  return {"whose day and month may stand in either order",
          fmt::format(R"(give the option time_format = "%m{0}%d{0}{1}" or "%d{0}%m{0}{1}")", text[first],
                      year.size() == 3 && is_digit(year[2]) ? "%Y" : "%y")};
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
  ColumnHistory& kept = histories_[&column];
  ColumnHistory history = kept;
  LenientResult<Nanos> result = read_any(text, column, history);
  if (result.value && keeps_history_ && !is_looking_ahead_) kept = {history.has_epochs, *result.value};
  return result;
}

LenientResult<Nanos> TimeSniffer::read_any(std::string_view text, const Column& column,
                                           ColumnHistory& history) {
  static const TimeZone utc;
  if (const std::string& pattern = column.time_pattern; !pattern.empty()) {
    const auto time = parse_time_by_pattern(text, pattern);
    if (!time) return {text.ends_with('Z') ? parse_iso_time(text) : std::nullopt};
    return pattern.find_first_of("XZz") == std::string::npos ? in_zone(*time, zone_, history)
                                                             : LenientResult<Nanos>{time};
  }
  if (const auto time = explicit_format_.format ? explicit_format_.format->parse(text, utc) : std::nullopt)
    return explicit_format_.has_zone ? LenientResult<Nanos>{time} : in_zone(*time, zone_, history);
  if (is_number(text)) return read_number(text, history);
  // Text that does not match `time_format` is still parsed leniently, as other columns may be written
  // otherwise.
  const auto parsed = explicit_format_.has_year_day_month
                          ? std::nullopt
                          : LenientTime::parse(text, explicit_format_.order_of(text));
  if (!parsed) return {};
  if (parsed->needs_order) return {{}, day_order_ambiguity(text)};
  return to_instant(*parsed, history);
}

LenientResult<Nanos> TimeSniffer::read_number(std::string_view text, ColumnHistory& history) const {
  if (explicit_format_.numbers == Numbers::Epochs) return {parse_epoch(text)};
  const auto epoch = parse_epoch(text);
  if (epoch && *epoch >= kMinUnambiguousEpoch &&
      (explicit_format_.numbers != Numbers::Formatted || text.size() > 10))
    return {epoch};
  if (explicit_format_.numbers == Numbers::Formatted) return {};
  if (explicit_format_.numbers == Numbers::SpreadsheetDays) {
    const auto time = spreadsheet_time(text);
    return time ? in_zone(*time, zone_, history) : LenientResult<Nanos>{};
  }
  const auto parsed = text.size() == 8 || !epoch ? LenientTime::parse(text, DayOrder::Unknown) : std::nullopt;
  if (parsed && as_timestamp(parsed->wall_time)) return in_zone(parsed->wall_time, zone_, history);
  if (auto ambiguity = history.has_epochs ? std::nullopt : epoch_ambiguity(text))
    return {{}, std::move(ambiguity)};
  history.has_epochs = true;
  return {parsed ? std::nullopt : epoch};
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
  if (time.zone.empty()) return in_zone(time.wall_time, zone_, history);
  if (has_zone_) return read_abbreviated(time, history);
  return {{},
          Ambiguity{"whose zone has only a short name, and countries share those",
                    R"(give the option timezone, as in timezone = "America/New_York")"}};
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
