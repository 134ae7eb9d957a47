// Checks one Nexmark query against its model, and times it.
#pragma once

#include "query.hpp"

namespace weir::nexmark {

struct Measurement {
  /// Events per second of processor time, in the fastest round.
  double events_per_second = 0;
  /// The largest growth of the resident set in any round.
  double peak_mebibytes = 0;
  std::uint64_t rows_given = 0;
  Digest standing;
};

/// Runs the query once to compare it with its model, and then `rounds` times to time it. Throws if a result
/// is wrong.
Measurement measure(const Query& query, const Events& events, int rounds);

}  // namespace weir::nexmark
