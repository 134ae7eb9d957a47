// A row on its way into a project, and what accompanies it.
#pragma once

#include <string>

#include "base/time/nanos.hpp"
#include "schema/rejection.hpp"

namespace weir {

/// Says where a group of rows comes from, and which columns the rows have.
struct SourceDescriptor {
  /// The path of the input stream.
  std::string input = {};
  /// The source's name, as shown in rejected rows.
  std::string name = {};
  /// Whether the rows carry their times apart from their columns, as rows from another project do.
  bool carries_times = false;
  RowLayout layout = {};
};

/// One entry of a batch.
struct InputRow {
  const std::byte* row = nullptr;
  /// The time by which the row is merged. A row with no time, such as a rejected one, is taken at once.
  Nanos time = kNoTime;
  /// From a project: the time that the row claimed, which is earlier if it was accepted late.
  Nanos claimed_time = kNoTime;
  /// From a project or a shared connection: which of the channel's routes carries the row.
  std::uint32_t binding = 0;
  /// Set if the entry is no row, and `row` points to a channel's ControlMessage.
  bool is_control_message = false;
  /// From a project: whether the row comes of a warm-up.
  bool is_warm_up = false;
  /// Required if the row may break any of its input's constraints.
  ConstraintCheck check = ConstraintCheck::Skip;
  /// From a text: set if the row is rejected or goes back in time, the only rows that can be late.
  const RowOrigin* origin = nullptr;
  const Rejection* rejection = nullptr;
};

/// How the rows of a batch have arrived.
struct Delivery {
  /// Breaks ties between rows with the same time: the lowest goes first.
  std::uint32_t priority = 0;
  /// If false, the rows are recorded: they come from a file, or from a project that reads files.
  bool is_live = false;
  /// Whether the rows only build state, so that nothing that comes of them may leave the runtime.
  bool is_warm_up = false;
};

}  // namespace weir
