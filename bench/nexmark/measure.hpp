#pragma once

#include "query.hpp"

namespace weir::nexmark {

struct Measurement {
  /// Of processor time, in the fastest round.
  double events_per_second = 0;
  /// The most that the resident set grew by.
  double peak_mebibytes = 0;
  std::uint64_t rows_given = 0;
  Digest standing;
};

/// Runs the query once beside its model, and then `rounds` times against the clock. Throws if a result is
/// wrong.
Measurement measure(const Query& query, const Events& events, int rounds);

}  // namespace weir::nexmark
