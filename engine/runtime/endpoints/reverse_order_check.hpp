// Detects a file whose rows come newest first, so that it is reported once and not for every late row.
#pragma once

#include "project/executor.hpp"
#include "runtime/channel/channel.hpp"

namespace weir {

class ReverseOrderCheck {
 public:
  ReverseOrderCheck(std::string name, const ExecutorOptions& project, InputMode mode, Log& log);

  /// On detecting reverse order, logs a warning if the project accepts late rows. Otherwise it empties the
  /// batch, and throws an Error.
  void check(Batch& batch);

 private:
  std::string name_;
  Nanos max_delay_;
  bool accepts_late_rows_;
  Log& log_;

  bool is_settled_;
  Nanos first_time_ = kNoTime;
  Nanos latest_time_ = kNoTime;
  std::size_t decreases_ = 0;
};

}  // namespace weir
