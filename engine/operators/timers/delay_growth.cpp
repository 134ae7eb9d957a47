#include "operators/timers/delay_growth.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "weir/error.hpp"

namespace weir {

void DelayGrowth::grow(std::size_t bytes, const plan::Node& delay) {
  constexpr std::int64_t kMaxRows = 4'000'000;
  constexpr std::int64_t kMaxBytes = std::int64_t{256} << 20U;
  ++rows_;
  bytes_ += static_cast<std::int64_t>(bytes);
  if (rows_ <= kMaxRows && bytes_ <= kMaxBytes) return;
  throw Error(fmt::format(
      "the project has stopped, as its rows multiply through the DELAY of {} ({}): the limit is "
      "{} more rows, or {} more, than have come out of a DELAY",
      delay.target, delay.statement.file_and_line(), with_thousands(kMaxRows), size_text(kMaxBytes)));
}

}  // namespace weir
