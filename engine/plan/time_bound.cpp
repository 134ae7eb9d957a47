#include "plan/time_bound.hpp"

#include <algorithm>
#include <tuple>

namespace weir::plan {
namespace {

// A longer chain is replaced by its greatest lag, which keeps the cost of `latest_time` constant.
constexpr std::size_t kMaxBoundSteps = 16;

Nanos clamped(Int128 time) { return static_cast<Nanos>(std::clamp<Int128>(time, kNoTime, kEndOfTime)); }

bool is_same_step(const TimeBound::Step& a, const TimeBound::Step& b) {
  const auto parts = [](const TimeBound::Step& step) {
    const Cadence cadence = step.period.value_or(Cadence{});
    const auto [length, months, offset] = cadence.periods;
    return std::tuple(step.shift, length, months, offset, cadence.zone ? cadence.zone->name() : "",
                      step.wall_clock ? step.wall_clock->name() : "");
  };
  return parts(a) == parts(b);
}

TimeBound bound_of_lag(Nanos lag) {
  return lag == kEndOfTime ? TimeBound::unbounded() : TimeBound{{{.shift = lag}}, false};
}

TimeBound shortened(const TimeBound& bound) {
  if (bound.is_unbounded) return TimeBound::unbounded();
  return bound.steps.size() > kMaxBoundSteps ? bound_of_lag(bound.max_lag()) : bound;
}

}  // namespace

// A day in a time zone can have 25 hours, and more where the zone itself has changed.
Nanos longest_period(const Cadence& cadence) {
  return clamped(Int128{cadence.periods.length} + Int128{cadence.periods.months} * 31 * kDay +
                 (cadence.zone ? kDay : 0));
}

Nanos TimeBound::latest_time(Nanos value) const {
  if (is_unbounded || value == kNoTime) return kEndOfTime;
  for (const auto& [period, wall_clock, shift] : steps) {
    if (period) value = clamped(period->around(value).end - 1);
    if (wall_clock && value != kEndOfTime) value = clamped(wall_clock->instant_of(value));
    if (value != kEndOfTime) value = shifted(value, shift);
  }
  return value;
}

Nanos TimeBound::max_lag() const {
  Int128 lag = 0;
  for (const auto& [period, wall_clock, shift] : steps)
    lag += Int128{period ? longest_period(*period) : 0} + (wall_clock ? kDay : 0) + std::max<Nanos>(shift, 0);
  return is_unbounded ? kEndOfTime : clamped(lag);
}

TimeBound TimeBound::of_function(Step inverse) const {
  TimeBound bound{steps, false, is_unbounded};
  bound.steps.insert(bound.steps.begin(), std::move(inverse));
  return shortened(bound);
}

TimeBound TimeBound::of_sum(Nanos shift) const {
  TimeBound bound = *this;
  bound.steps.insert(bound.steps.begin(), {.shift = -std::max(shift, -kEndOfTime)});
  return shortened(bound);
}

TimeBound TimeBound::after(Step step) const {
  TimeBound bound = *this;
  if (step.period || bound.steps.empty()) {
    bound.steps.push_back(std::move(step));
  } else {
    bound.steps.back().shift = shifted(bound.steps.back().shift, step.shift);
  }
  return shortened(bound);
}

TimeBound TimeBound::after_at_most(Step step) const {
  if (!step.period && step.shift == 0) return *this;
  if (step.shift == kEndOfTime) return unbounded();
  TimeBound bound = after(std::move(step));
  bound.is_exact = false;
  return bound;
}

TimeBound common_bound(const TimeBound& a, const TimeBound& b) {
  if (a.is_unbounded || b.is_unbounded || !std::ranges::equal(a.steps, b.steps, is_same_step))
    return bound_of_lag(std::max(a.max_lag(), b.max_lag()));
  return {a.steps, a.is_exact && b.is_exact};
}

}  // namespace weir::plan
