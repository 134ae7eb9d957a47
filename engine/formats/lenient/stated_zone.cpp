#include "formats/lenient/stated_zone.hpp"

#include <algorithm>

#include <weir/error.hpp>

#include "base/text.hpp"
#include "formats/lenient/lenient_time.hpp"

namespace weir {
namespace {

constexpr std::string_view kZoneAbbreviations =
    " et est edt ct cst cdt mt mst mdt pt pst pdt eastern central pacific brt wet west bst cet cest mez mesz "
    "eet "
    "eest msk sast ist hkt sgt jst kst aest aedt nzst nzdt ";

// `text` starts with UTC or GMT, and goes on to the end of the name.
StatedZone zone_from_utc(std::string_view text) {
  std::string zone(text.substr(0, text.find_first_not_of(" +-:.0123456789", 3)));
  std::erase(zone, ' ');
  if (zone.find_first_of("+-") != 3) return {zone, TimeZone()};
  const auto time = LenientTime::parse("1970-01-01 00:00 " + zone, DayOrder::Unknown);
  return time && time->offset ? StatedZone{zone, TimeZone(), *time->offset} : StatedZone{zone};
}

}  // namespace

std::optional<StatedZone> StatedZone::in_name(std::string_view name) {
  const auto word_in = [](std::string_view text, std::string_view ends) {
    return std::string(text.substr(0, text.find_first_of(ends)));
  };
  for (std::string word; !name.empty(); name.remove_prefix(std::min(word.size() + 1, name.size()))) {
    word = word_in(name, " ,()[]_+-.");
    if (equal_ignoring_case(word, "UTC") || equal_ignoring_case(word, "GMT")) return zone_from_utc(name);
    if (kZoneAbbreviations.find(" " + lower_case(word) + " ") != std::string_view::npos)
      return StatedZone{word};
    if (word.find('/') == std::string::npos) continue;
    try {
      const TimeZone zone(word_in(name, " ,()[]"));
      return StatedZone{zone.name(), zone};
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a name like Date/Time states no zone.
    }
  }
  return std::nullopt;
}

}  // namespace weir
