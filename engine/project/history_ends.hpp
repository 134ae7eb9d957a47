// Where each input's warm-up has ended, so that history and a live feed that overlap give no row twice.
#pragma once

#include <map>

#include "operators/core/state_io.hpp"

namespace weir {

class HistoryEnds {
 public:
  /// Records a row of the history of the input with that path.
  void add(const std::string& input, Nanos time, const RowLayout& layout, const std::byte* row);
  /// Returns why a row that is no history must be dropped, or nothing. Each row of the history's last time
  /// cancels one equal row.
  std::optional<std::string> reason_to_drop(const std::string& input, Nanos time, const RowLayout& layout,
                                            const std::byte* row);
  /// A history that is read again or anew may hold rows that the project has had live.
  void drop_history_until(Nanos time) { live_until_ = std::max(live_until_, time); }
  std::optional<std::string> reason_to_drop_history(Nanos time) const;
  /// Whether a row of this time may have to be dropped.
  bool reaches(Nanos time) const { return !ends_.empty() && time <= latest_; }

  void save(const StateWriter& state) const;
  void restore(const StateReader& state);

 private:
  struct End {
    Nanos time = kNoTime;
    /// The rows of that time in binary form, each with how often it came.
    std::map<std::string, std::int64_t> rows;
  };

  std::map<std::string, End> ends_;
  Nanos latest_ = kNoTime;
  Nanos live_until_ = kNoTime;
};

}  // namespace weir
