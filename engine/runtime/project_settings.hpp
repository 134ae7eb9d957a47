#pragma once

#include "project/machine.hpp"
#include "runtime/settings.hpp"

namespace weir {

struct ProjectSettings {
  MachineOptions machine;
  bool strict_bindings = false;
  std::optional<Nanos> idle;
  Nanos max_ahead = 10 * kSecond;
  std::optional<std::size_t> max_memory;
  bool busy_poll = false;
  std::optional<int> cpu;
  Location clock_at;
  Location cpu_at;

  /// Throws a diagnostic.
  static ProjectSettings from(const Settings& settings);
};

}  // namespace weir
