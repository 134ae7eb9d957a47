#include "runtime/endpoints/reverse_order_check.hpp"

#include <fmt/core.h>

#include "weir/error.hpp"

namespace weir {
namespace {

// Fewer decreases in time than this may be just a few late rows.
constexpr std::size_t kMinDecreases = 4;

}  // namespace

ReverseOrderCheck::ReverseOrderCheck(std::string name, const ExecutorOptions& project, InputMode mode,
                                     Log& log)
    : name_(std::move(name)),
      max_delay_(project.max_delay),
      accepts_late_rows_(project.late ? project.late != LatePolicy::Reject : mode == InputMode::Live),
      log_(log),
      is_settled_(project.clock == ClockKind::Arrival) {}

void ReverseOrderCheck::check(Batch& batch) {
  if (is_settled_) return;
  for (const Batch::Entry& entry : batch.entries()) {
    if (entry.time == kNoTime) continue;
    if (first_time_ == kNoTime) first_time_ = latest_time_ = entry.time;
    is_settled_ = entry.time > latest_time_;
    if (is_settled_) return;
    decreases_ += entry.time < latest_time_ ? 1 : 0;
    latest_time_ = entry.time;
  }
  is_settled_ = decreases_ >= kMinDecreases && latest_time_ < shifted(first_time_, -max_delay_);
  if (!is_settled_) return;
  const std::string message = fmt::format(
      "{}: the rows come newest first, so all but the first are late\n  hint: give the option sort = true",
      name_);
  if (accepts_late_rows_) return log_.warning(message);
  batch.clear();
  throw Error(message);
}

}  // namespace weir
