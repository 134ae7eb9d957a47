// The entry point to the cluster, which runs partitioned projects on several daemons over NATS JetStream.
#pragma once

#include "runtime/worker/worker.hpp"

namespace weir::cluster {

struct PartitionStatus {
  /// The name of the daemon that owns the partition, or empty if none does.
  std::string owner;
  /// How many input messages wait for the partition, and how long the oldest has waited.
  std::uint64_t lag = 0;
  Nanos lag_time = 0;
  /// Whether the partition has stopped for good. `fault` says why, or else what is delaying it, if anything.
  bool has_failed = false;
  std::string fault = {};
};

/// One daemon's part in running the partitioned projects of a config. Thread-safe.
class Cluster {
 public:
  /// Creates the JetStream streams, and looks for the other daemons. `workers` is indexed by project, and
  /// they must not have started. A partitioned project's worker takes no input, and only emits the rows that
  /// the partitions commit. Throws if NATS is unreachable for long, if other daemons run other code or
  /// settings, or if the partitions cannot take this code.
  Cluster(const Config& config, const Topology& topology, const std::vector<std::shared_ptr<Worker>>& workers,
          std::string_view port, FileSystem& files, Log& log);
  ~Cluster();

  /// Starts claiming this daemon's share of the partitions.
  void start();
  /// Hands this daemon's partitions over to the others.
  void stop();

  /// The consumer's waker, for a channel that will be passed to `add_input`.
  std::shared_ptr<Waker> waker_of(const std::string& project) const;
  /// Routes a client's rows to the project's partitions. `key` is the request's Idempotency-Key.
  void add_input(const std::string& project, plan::InputId input, InputChannel channel,
                 std::optional<std::string> key) const;

  const std::string& daemon() const;
  std::size_t daemons() const;
  bool is_connected() const;
  /// Returns the status of each partition. It is empty for a project that is not partitioned.
  std::vector<PartitionStatus> partitions_of(const std::string& project) const;
  /// Fills in a partitioned project's stats with the totals of all its partitions.
  void merge_partition_stats(ProjectStats& stats) const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace weir::cluster
