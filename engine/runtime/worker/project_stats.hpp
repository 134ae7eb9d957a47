// The statistics that a worker publishes about its project.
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

  /// Row counts by bucket. `rows[i]` ends at `kBounds[i]`, and the last bucket has no upper bound.
  std::array<std::uint64_t, kBounds.size() + 1> rows{};
  double total_seconds = 0;
};

struct Checkpoints {
  std::uint64_t count = 0;
  /// How long the latest checkpoint paused the project.
  Nanos pause = 0;
};

/// A snapshot, taken between two input steps.
struct ProjectStats {
  std::shared_ptr<const plan::Plan> plan;
  std::vector<std::uint64_t> stream_rows;
  std::vector<std::size_t> table_rows;
  FaultCounts faults;
  std::uint64_t late_rows = 0;
  Nanos clock = kNoTime;
  std::size_t state_bytes = 0;
  std::uint64_t waiting_rows = 0;
  /// The latency of live rows, from when their batch was sent to when it had run.
  LatencyHistogram latency;
  Checkpoints checkpoints;
  bool has_ended = false;
  /// The error that ended the project, if it failed.
  std::string failure;
  std::vector<RecentFault> recent_faults;
  std::map<plan::NodeId, std::uint64_t> failures_by_node;
};

}  // namespace weir
