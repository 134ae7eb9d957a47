#pragma once

#include "plan/passes/partition_plan.hpp"
#include "project/executor.hpp"
#include "runtime/config/settings.hpp"

namespace weir {

struct ProjectSettings {
  ExecutorOptions executor;
  bool strict_bindings = false;
  std::optional<Nanos> idle;
  Nanos max_ahead = 10 * kSecond;
  std::optional<std::size_t> max_memory;
  bool busy_poll = false;
  std::optional<int> cpu;
  /// Only a daemon splits the project. Anything else runs it whole.
  std::optional<plan::Partitioning> partitioning;
  Location clock_at;
  Location cpu_at;

  /// Throws a diagnostic.
  static ProjectSettings from(const Settings& settings);
};

/// Throws an Error if the state, with the memory of the project's Idempotency-Keys, has passed max_memory.
void check_memory(const ProjectSettings& settings, const Executor& executor, std::size_t key_bytes);

}  // namespace weir
