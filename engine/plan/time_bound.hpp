// How a timestamp column limits the time of its rows, and so when all the rows with one value have arrived.
#pragma once

#include <optional>
#include <vector>

#include "functions/scalar/periods.hpp"

namespace weir::plan {

/// A function from a column's value to the latest time that a row with that value can have. For an input's
/// TIME column it is the identity. A DELAY adds its length, and time_bucket goes to the end of the bucket.
struct TimeBound {
  /// Goes to the last nanosecond of `period`, then from a time on `wall_clock` to its last instant, and then
  /// adds `shift`.
  struct Step {
    std::optional<Cadence> period = {};
    std::optional<TimeZone> wall_clock = {};
    Nanos shift = 0;
  };

  std::vector<Step> steps = {};
  /// Whether every row has exactly that time, so that the rows with one value arrive at one instant.
  bool is_exact = true;
  /// Whether a row may come at any later time, up to the end of input.
  bool is_unbounded = false;

  static TimeBound unbounded() { return {{}, false, true}; }

  /// Returns kEndOfTime if there is no bound. kNoTime stands for NULL, which has none.
  Nanos latest_time(Nanos value) const;
  /// How much later than its value a row's time can be.
  Nanos max_lag() const;
  /// How long after a row the other rows with its value can arrive.
  Nanos max_wait() const { return is_exact ? 0 : max_lag(); }

  /// The bound of a column that is computed from this one: by a function that `inverse` undoes, such as the
  /// start of a period, or by adding `shift`.
  TimeBound of_function(Step inverse) const;
  TimeBound of_sum(Nanos shift) const;
  /// The bound after the rows have been held for exactly, or for at most, as long as the step says.
  TimeBound after(Step step) const;
  TimeBound after_at_most(Step step) const;
};

/// A bound that holds for the rows of both.
TimeBound common_bound(const TimeBound& a, const TimeBound& b);

/// The length of the longest period, or kEndOfTime if that overflows.
Nanos longest_period(const Cadence& cadence);

/// Says when a group, a partition or a run of sorted rows has all its rows.
struct Completion {
  /// The index of the key that decides it. With none, only the end of input does.
  std::optional<std::size_t> key = {};
  TimeBound bound = TimeBound::unbounded();
};

}  // namespace weir::plan
