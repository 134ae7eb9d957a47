#include "formats/lenient/stated_zone.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <weir/error.hpp>

#include "base/text.hpp"
#include "formats/lenient/lenient_time.hpp"

namespace weir {
namespace {

constexpr std::string_view kZoneAbbreviations =
    " et est edt ct cst cdt mt mst mdt pt pst pdt eastern central pacific brt wet west bst cet cest mez mesz "
    "eet "
    "eest msk sast ist hkt sgt jst kst aest aedt nzst nzdt ";

// Places that the time zone database does not list, or that names have outside brackets.
constexpr auto kPlaces =
    std::to_array<std::pair<std::string_view, std::string_view>>({{"ny", "America/New_York"},
                                                                  {"nyc", "America/New_York"},
                                                                  {"york", "America/New_York"},
                                                                  {"chicago", "America/Chicago"},
                                                                  {"london", "Europe/London"},
                                                                  {"ldn", "Europe/London"},
                                                                  {"frankfurt", "Europe/Berlin"},
                                                                  {"tokyo", "Asia/Tokyo"},
                                                                  {"beijing", "Asia/Shanghai"},
                                                                  {"mumbai", "Asia/Kolkata"}});

std::string word_in(std::string_view text, std::string_view ends) {
  return std::string(text.substr(0, text.find_first_of(ends)));
}

std::optional<StatedZone> zone_called(std::string_view name) try {
  const TimeZone zone(name);
  return StatedZone{zone.name(), zone};
} catch (const Error&) {
  return std::nullopt;
}

std::optional<StatedZone> zone_of_word(const std::string& word) {
  const std::string lower = lower_case(word);
  for (const auto& [place, zone] : kPlaces) {
    if (lower == place) return zone_called(zone);
  }
  if (kZoneAbbreviations.find(" " + lower + " ") == std::string_view::npos) return std::nullopt;
  // MEZ and MESZ are German for CET and CEST.
  return StatedZone{.text = word,
                    .initial = word == lower             ? '\0'
                               : lower.starts_with("me") ? 'C'
                                                         : word.front()};
}

std::optional<StatedZone> zone_of_city(std::string city) {
  std::ranges::replace(city, ' ', '_');
  for (const char* region : {"Africa/", "America/", "Asia/", "Australia/", "Europe/", "Pacific/"}) {
    if (auto zone = zone_called(region + city)) return zone;
  }
  return std::nullopt;
}

// `text` starts with UTC or GMT, and goes on to the end of the name.
StatedZone zone_from_utc(std::string_view text) {
  std::string zone(text);
  for (const std::string_view dash : {"\u2212", "\u2013"}) {
    if (const std::size_t at = zone.find(dash); at != std::string::npos) zone.replace(at, dash.size(), "-");
  }
  zone = zone.substr(0, zone.find_first_not_of(" +-:.0123456789", 3));
  std::erase(zone, ' ');
  if (zone.find_first_of("+-") != 3) return {zone, TimeZone()};
  const auto time = LenientTime::parse("1970-01-01 00:00 " + zone, DayOrder::Unknown);
  return time && time->offset ? StatedZone{zone, TimeZone(), *time->offset} : StatedZone{zone};
}

}  // namespace

std::optional<StatedZone> StatedZone::in_name(std::string_view name) {
  for (std::size_t at = 0, size = 0; at < name.size(); at += size + 1) {
    const std::string_view rest = name.substr(at);
    const std::string word = word_in(rest, " ,()[]_+-./\xE2");
    size = word.size();
    if (equal_ignoring_case(word, "UTC") || equal_ignoring_case(word, "GMT")) return zone_from_utc(rest);
    std::optional<StatedZone> zone;
    if (rest.substr(size).starts_with('/')) zone = zone_called(word_in(rest, " ,()[]"));
    // A first word, as in est_delivery, is a zone only before "time".
    if (!zone && (at != 0 || lower_case(rest).find("time") == size + 1)) zone = zone_of_word(word);
    if (!zone && at != 0 && (name[at - 1] == '(' || name[at - 1] == '['))
      zone = zone_of_city(word_in(rest, ")]"));
    if (zone) return zone;
  }
  return std::nullopt;
}

}  // namespace weir
