#pragma once

#include "runtime/worker/worker.hpp"

namespace weir::cluster {

struct PartitionStatus {
  /// Empty if it has none.
  std::string owner;
  /// The messages that wait for it, and for how long the oldest has.
  std::uint64_t lag = 0;
  Nanos lag_time = 0;
  /// Whether it has stopped for good. Else `fault` is what holds it up, if anything.
  bool has_failed = false;
  std::string fault = {};
};

/// One daemon's part in running the partitioned projects of a config. Any thread may call it.
class Cluster {
 public:
  /// Makes the streams, and looks for the other daemons. The workers, by project, have not started. Those of
  /// partitioned projects only show the rows of the partitions. Throws if NATS is out of reach for long, or
  /// if the cluster runs something else.
  Cluster(const Config& config, const Topology& topology, const std::vector<std::shared_ptr<Worker>>& workers,
          std::string_view port, FileSystem& files, Log& log);
  ~Cluster();

  /// Takes its share of the partitions.
  void start();
  /// Hands them over.
  void stop();

  /// For a channel that `add_input` is to take.
  std::shared_ptr<Waker> waker_of(const std::string& project) const;
  void add_input(const std::string& project, plan::InputId input, InputChannel channel,
                 std::optional<std::string> key) const;

  const std::string& daemon() const;
  std::size_t daemons() const;
  bool is_connected() const;
  /// Empty for a project that is not partitioned.
  std::vector<PartitionStatus> partitions_of(const std::string& project) const;
  /// Puts in the counts of all its partitions together.
  void complete(ProjectStats& stats) const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace weir::cluster
