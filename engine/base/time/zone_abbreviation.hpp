// Looks up the abbreviation of a time zone.
#pragma once

#include "base/time/time_zone.hpp"

namespace weir {

/// The zone's abbreviation at `time`, such as EST. For a zone that has none, it is the UTC offset, such as
/// +08.
std::string abbreviation_at(Nanos time, const TimeZone& zone);

}  // namespace weir
