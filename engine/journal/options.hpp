#pragma once

#include <cstddef>
#include <optional>

#include "base/time/nanos.hpp"

namespace weir::journal {

struct Options {
  bool syncs = true;
  Nanos checkpoint_interval = 5 * kMinute;
  std::size_t checkpoint_size = std::size_t{256} << 20U;
  /// For ever, if there is none.
  std::optional<Nanos> keep = {};
  /// Whether to start although the journal lacks rows that its readers have had.
  bool accepts_loss = false;
  /// How long a busy project goes on between commits. By default that follows the speed of the disk.
  std::optional<Nanos> group_time = {};
};

}  // namespace weir::journal
