// Chooses the rows that a subscription with `?sample` receives.
#pragma once

#include <span>

#include "runtime/channel/batch.hpp"

namespace weir::server {

/// A token bucket: it passes a number of rows a second, and a burst of as many after a quiet second.
class RateLimiter {
 public:
  explicit RateLimiter(std::uint64_t rows_per_second)
      : rate_(static_cast<double>(rows_per_second)), allowance_(rate_) {}

  /// Returns the rows that may pass. They are evenly spaced, and include the last row if any passes.
  std::vector<Batch::Entry> choose(std::span<const Batch::Entry> rows);
  /// Counts the last skipped row as passed after all, for when no other row has followed it.
  void choose_last();
  /// Returns the number of rows skipped since the previous call.
  std::uint64_t take_skipped();

 private:
  double rate_;
  double allowance_;
  Nanos latest_ = 0;
  std::uint64_t skipped_ = 0;
};

}  // namespace weir::server
