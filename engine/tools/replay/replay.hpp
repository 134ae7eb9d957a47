// Runs a daemon's journals again, into sinks or to compare two versions of the code, as `weir replay` does.
#pragma once

#include <string>

#include "runtime/durability/row_difference.hpp"
#include "runtime/endpoints/endpoints.hpp"
#include "tools/replay/recording.hpp"

namespace weir::tools {

struct ReplayOptions {
  /// `PROJECT/STREAM`, whose rows under the recorded and the changed code are compared. Empty for none.
  std::string compared_stream = {};
  /// Whether the end of the journal is the end of input, which closes open windows.
  bool finishes = false;
};

struct ReplayResult {
  std::uint64_t rows_written = 0;
  RowDifference difference;
  /// Whether the compared stream's project still had open windows at the end of the journal.
  bool leaves_windows_open = false;
};

/// `sinks` must have been made for the recording's topology. This function opens and closes them.
ReplayResult replay_journals(const Recording& recording, const std::vector<Endpoints::Out>& sinks,
                             const ReplayOptions& options, Log& log);

}  // namespace weir::tools
