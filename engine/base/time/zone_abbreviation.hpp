#pragma once

#include "base/time/time_zone.hpp"

namespace weir {

/// Such as EST. A zone that has none gives its offset, such as +08.
std::string abbreviation_at(Nanos time, const TimeZone& zone);

}  // namespace weir
