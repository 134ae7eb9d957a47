#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "operators/core/faults.hpp"

namespace weir {

struct LatencyHistogram {
  static constexpr std::array kBounds{10 * kMicrosecond, 100 * kMicrosecond, kMillisecond,
                                      10 * kMillisecond, 100 * kMillisecond, kSecond};

  void add(Nanos latency, std::uint64_t count) {
    rows[std::ranges::lower_bound(kBounds, latency) - kBounds.begin()] += count;
    total_seconds += static_cast<double>(std::max<Nanos>(latency, 0)) / kSecond * static_cast<double>(count);
  }

  /// Up to each bound and above the one before, and then above all.
  std::array<std::uint64_t, kBounds.size() + 1> rows{};
  double total_seconds = 0;
};

struct Checkpoints {
  std::uint64_t count = 0;
  /// For which the latest held the project up.
  Nanos pause = 0;
};

/// A project as it was at one moment between inputs.
struct ProjectStats {
  std::shared_ptr<const plan::Plan> plan;
  std::vector<std::uint64_t> stream_rows;
  std::vector<std::size_t> table_rows;
  FaultCounts faults;
  std::uint64_t late_rows = 0;
  Nanos clock = kNoTime;
  std::size_t state_bytes = 0;
  std::uint64_t waiting_rows = 0;
  /// Of live rows, from when their batch was sent to when it had run.
  LatencyHistogram latency;
  Checkpoints checkpoints;
  bool has_ended = false;
  /// Why it has, if it failed.
  std::string failure;
  std::vector<RecentFault> recent_faults;
  std::map<plan::NodeId, std::uint64_t> failures_by_node;
};

}  // namespace weir
