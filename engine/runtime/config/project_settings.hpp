// A project's settings, parsed and validated.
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
  /// Only a daemon splits the project into partitions. Everything else runs it as one.
  std::optional<plan::Partitioning> partitioning;
  Location clock_at;
  Location cpu_at;

  /// Reads a project's keys. Throws a diagnostic for an unknown key or a bad value.
  static ProjectSettings from(const Settings& settings);
};

/// Throws an Error if the state plus `key_bytes`, the memory of the project's Idempotency-Keys, exceeds
/// max_memory.
void check_memory(const ProjectSettings& settings, const Executor& executor, std::size_t key_bytes);

}  // namespace weir
