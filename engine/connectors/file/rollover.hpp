// Decides which file of a rolling sink, such as `bars/{date}.csv`, each row goes to.
#pragma once

#include "base/io/file_pattern.hpp"
#include "base/time/time_zone.hpp"
#include "project/input_row.hpp"
#include "runtime/config/connector_request.hpp"

namespace weir {

/// Files follow the project's clock, and never go back. So a file is final once the next has begun, and a
/// late row goes to the current file.
class Rollover {
 public:
  /// An hour of local time, counted from 1970. Rows from before the project has a clock have none.
  using Hour = std::optional<std::int64_t>;

  /// Reads the key `timezone`. Throws a diagnostic if that or the pattern is wrong.
  Rollover(FilePattern pattern, const ConnectorRequest& request);

  const FilePattern& pattern() const { return pattern_; }
  Hour hour_of(const InputRow& row) const;

 private:
  FilePattern pattern_;
  TimeZone zone_;
  /// The stream's first timestamp column.
  std::optional<Place> shown_time_;
};

}  // namespace weir
