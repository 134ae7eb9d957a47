// Decides when memory that a burst has left unused is given back.
#pragma once

#include <cstddef>
#include <optional>

#include "base/time/nanos.hpp"

namespace weir {

/// Memory is given back once three quarters of it are unused, so the cost of moving the rest is amortized
/// against what was freed. But memory that was soon needed again last time, as after each window of a steady
/// stream, is kept for long enough to see whether that repeats.
class BurstDetector {
 public:
  /// So much unused memory is not worth giving back.
  static constexpr std::size_t kSlackBytes = std::size_t{2} << 20U;

  struct Usage {
    std::size_t held;
    /// The most that has been in use since the last observation.
    std::size_t peak;
    std::size_t in_use;
  };
  void observe(Nanos now, const Usage& usage);

  bool is_due(Nanos now) const { return due_ && *due_ <= now; }
  void note_given_back() { due_.reset(); }

 private:
  Nanos time_to_keep(Nanos now) const;

  /// When usage last fell, and its peaks before and since.
  Nanos fell_at_ = kNoTime;
  std::size_t last_peak_ = 0;
  std::size_t peak_ = 0;
  /// When usage was back at half of `last_peak_`, if it has been.
  std::optional<Nanos> rose_at_;
  std::optional<Nanos> due_;
};

}  // namespace weir
