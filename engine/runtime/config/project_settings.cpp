#include "runtime/config/project_settings.hpp"

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"

namespace weir {
namespace {

// Each partition has a stream in JetStream, and a thread on every daemon.
constexpr std::int64_t kMaxPartitions = 256;

std::optional<plan::Partitioning> partitioning_of(const Settings& settings) {
  const Setting* count = settings.find("partitions");
  const Setting* column = settings.find("partition_by");
  const Setting* broadcast = settings.find("broadcast");
  if (broadcast != nullptr && column == nullptr) fail_at(broadcast->where, "'broadcast' needs partition_by");
  if (column != nullptr && count == nullptr)
    fail_at(column->where, "'partition_by' needs partitions",
            "their number can never change, so choose a few times as many as there will be daemons");
  if (count == nullptr) return std::nullopt;
  const std::int64_t partitions = count->as_amount(Type::Long);
  if (partitions == 0 || partitions > kMaxPartitions)
    fail_at(count->where, fmt::format("partitions must be from 1 to {}", kMaxPartitions));
  if (partitions > 1 && column == nullptr)
    fail_at(count->where, "more than one partition needs partition_by");
  for (const char* key : {"busy_poll", "cpu"}) {
    if (const Setting* setting = settings.find(key))
      fail_at(setting->where, fmt::format("a partitioned project takes no {}", key));
  }
  plan::Partitioning partitioning{static_cast<std::size_t>(partitions), count->where};
  if (column != nullptr) partitioning.column = {column->text, column->where};
  if (broadcast == nullptr) return partitioning;
  for (const std::string& input : broadcast->as_list())
    partitioning.broadcast.push_back({input, broadcast->where});
  return partitioning;
}

}  // namespace

ProjectSettings ProjectSettings::from(const Settings& settings) {
  settings.allow_only({"clock", "late", "max_delay", "strict_bindings", "idle", "max_ahead", "busy_poll",
                       "cpu", "max_memory", "max_partial_matches", "partition_by", "partitions",
                       "broadcast"});
  ProjectSettings project;
  ExecutorOptions& executor = project.executor;
  executor.kernels = ir::backend_from_environment();
  if (const Setting* late = settings.find("late")) {
    const std::string& policy = late->one_of({"accept", "own_window", "reject"});
    executor.late = policy == "accept"   ? LatePolicy::Accept
                    : policy == "reject" ? LatePolicy::Reject
                                         : LatePolicy::OwnWindow;
  }
  if (const Setting* delay = settings.find("max_delay"))
    executor.max_delay = delay->as_amount(Type::Interval);
  if (const Setting* idle = settings.find("idle")) project.idle = idle->as_amount(Type::Interval);
  if (const Setting* ahead = settings.find("max_ahead")) project.max_ahead = ahead->as_amount(Type::Interval);
  if (const Setting* strict = settings.find("strict_bindings")) project.strict_bindings = strict->as_flag();
  if (const Setting* busy = settings.find("busy_poll")) project.busy_poll = busy->as_flag();
  if (const Setting* memory = settings.find("max_memory")) project.max_memory = memory->as_size();
  if (const Setting* limit = settings.find("max_partial_matches"))
    executor.max_partial_matches = limit->as_amount(Type::Long);
  if (const Setting* cpu = settings.find("cpu")) {
    project.cpu = static_cast<int>(cpu->as_amount(Type::Int));
    project.cpu_at = cpu->where;
  }
  const Setting* clock = settings.find("clock");
  if (clock != nullptr && clock->one_of({"event", "arrival"}) == "arrival") {
    executor.clock = ClockKind::Arrival;
    project.clock_at = clock->where;
    if (executor.max_delay != 0 || project.idle)
      fail_at(clock->where, "the arrival clock takes no max_delay or idle, which are for the event clock");
  }
  project.partitioning = partitioning_of(settings);
  return project;
}

void check_memory(const ProjectSettings& settings, const Executor& executor, std::size_t key_bytes) {
  if (!settings.max_memory || executor.state_bytes() + key_bytes <= *settings.max_memory) return;
  throw Error(
      fmt::format("project '{}' has stopped, as its state has passed max_memory, which is {}; the largest "
                  "part is that of {}",
                  executor.plan().project, size_text(*settings.max_memory),
                  key_bytes > executor.state_bytes() ? "its Idempotency-Keys" : executor.largest_state()));
}

}  // namespace weir
