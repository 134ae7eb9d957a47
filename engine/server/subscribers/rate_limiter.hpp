#pragma once

#include <span>

#include "runtime/channel/batch.hpp"

namespace weir::server {

/// Lets through a number of rows in a second, and as many at once after a quiet one.
class RateLimiter {
 public:
  explicit RateLimiter(std::uint64_t rows_per_second)
      : rate_(static_cast<double>(rows_per_second)), allowance_(rate_) {}

  /// Spread evenly, and with the last among them.
  std::vector<Batch::Entry> choose(std::span<const Batch::Entry> rows);
  /// Takes the last row after all, when no other has followed it.
  void choose_last();
  /// How many it has left out since it was last asked.
  std::uint64_t take_skipped();

 private:
  double rate_;
  double allowance_;
  Nanos latest_ = 0;
  std::uint64_t skipped_ = 0;
};

}  // namespace weir::server
