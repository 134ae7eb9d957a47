// The difference between the output rows of two runs, for `weir replay --diff` and a dry run of a deploy.
#pragma once

#include <array>
#include <cstdint>
#include <list>
#include <string>
#include <unordered_map>

#include "base/time/nanos.hpp"

namespace weir {

/// Compares the two runs as multisets of lines. Only the lines that are unmatched so far are kept in memory.
class RowDifference {
 public:
  enum class Side { Recorded, Changed };

  void add(Side side, std::string line, Nanos time);
  /// The earliest time of an unmatched line, or kEndOfTime.
  Nanos first_time() const;
  std::uint64_t only_in(Side side) const { return only_in_[static_cast<int>(side)]; }
  /// Returns the unmatched lines, with `- ` before a recorded one and `+ ` before a changed one. Each is near
  /// the lines that were at the same place in the other run.
  std::string text() const;

 private:
  struct Unmatched {
    Side side;
    /// The number and the time of each such line.
    std::list<std::pair<std::uint64_t, Nanos>> numbers;
  };

  std::unordered_map<std::string, Unmatched> unmatched_;
  std::array<std::uint64_t, 2> lines_{};
  std::array<std::uint64_t, 2> only_in_{};
};

}  // namespace weir
