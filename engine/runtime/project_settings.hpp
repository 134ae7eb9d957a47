#pragma once

#include "project/machine.hpp"
#include "runtime/settings.hpp"

namespace weir {

struct ProjectSettings {
  MachineOptions machine;
  bool strict_bindings = false;

  /// Throws a diagnostic.
  static ProjectSettings from(const Settings& settings);
};

}  // namespace weir
