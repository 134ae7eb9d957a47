// What daemons tell each other. None of it is stored.
#pragma once

#include <string>
#include <vector>

#include "operators/core/faults.hpp"

namespace weir::cluster {

/// Of a partition, from the daemon that holds it.
struct PartitionReport {
  std::size_t project = 0;
  std::size_t partition = 0;
  /// 0 until it is claimed.
  std::uint64_t epoch = 0;
  /// The messages that wait for it, and for how long the oldest has.
  std::uint64_t lag = 0;
  std::uint64_t lag_nanos = 0;
  /// Whether it has stopped for good. Else `fault` is what holds it up, if anything.
  bool has_failed = false;
  std::string fault = {};

  Nanos clock = kNoTime;
  std::uint64_t rejected = 0;
  std::uint64_t failed = 0;
  std::uint64_t late = 0;
  std::uint64_t state_bytes = 0;
  /// By stream. A table has those that it holds.
  std::vector<std::uint64_t> rows = {};
  /// These are not sent.
  std::vector<RecentFault> recent_faults = {};
};

struct Heartbeat {
  enum class Phase { Joining, Member, Leaving, Gone };

  std::uint64_t id = 0;
  std::string name;
  /// The fingerprint of its projects.
  std::uint64_t config = 0;
  Phase phase = Phase::Joining;
  /// As against one that brings news early.
  bool is_regular = false;
  std::vector<PartitionReport> reports = {};

  std::string encoded() const;
  /// Nothing for another format, or anything else.
  static std::optional<Heartbeat> decode(std::string_view bytes);
};

}  // namespace weir::cluster
