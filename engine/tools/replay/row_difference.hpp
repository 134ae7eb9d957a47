#pragma once

#include <array>
#include <cstdint>
#include <list>
#include <string>
#include <unordered_map>

namespace weir::tools {

/// The lines that only one of two runs has, counting repeats. It keeps only those that are unmatched so far.
class RowDifference {
 public:
  enum class Side { Recorded, Changed };

  void add(Side side, std::string line);
  std::uint64_t only_in(Side side) const { return only_in_[static_cast<int>(side)]; }
  /// Each line after `- ` or `+ `, near those that stood in the same place in the other run.
  std::string text() const;

 private:
  struct Unmatched {
    Side side;
    std::list<std::uint64_t> numbers;
  };

  std::unordered_map<std::string, Unmatched> unmatched_;
  std::array<std::uint64_t, 2> lines_{};
  std::array<std::uint64_t, 2> only_in_{};
};

}  // namespace weir::tools
