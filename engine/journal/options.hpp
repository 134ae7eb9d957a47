// The settings of a journal: syncing, checkpoints and retention.
#pragma once

#include <cstddef>
#include <optional>

#include "base/time/nanos.hpp"

namespace weir::journal {

struct Options {
  bool syncs = true;
  Nanos checkpoint_interval = 5 * kMinute;
  std::size_t checkpoint_size = std::size_t{256} << 20U;
  /// How long input steps are retained. If it is empty, they are kept for ever.
  std::optional<Nanos> keep = {};
  /// Whether to start although the journal lacks rows that its readers have received.
  bool accepts_loss = false;

  /// How long a busy project runs between commits. By default it adapts to the speed of the disk.
  std::optional<Nanos> commit_interval = {};
};

}  // namespace weir::journal
