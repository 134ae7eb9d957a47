// Runs one partition on this daemon: reads its input, commits its outputs and takes checkpoints.
#pragma once

#include "cluster/heartbeat.hpp"
#include "cluster/ingest/source_relay.hpp"

namespace weir::cluster {

/// Claims a partition and runs it, on a thread of its own, until it is released or another daemon claims it.
class Owner {
 public:
  /// `index` is the project's index among the cluster's partitioned projects.
  Owner(const PartitionedProject& project, std::size_t index, std::size_t partition,
        nats::Connection& connection, Log& log);
  ~Owner() { release(); }

  // For any thread.

  /// Asks the thread to take a checkpoint, if it can, and end.
  void release() { stop_.request_stop(); }
  bool is_released() const { return stop_.stop_requested(); }
  bool has_ended() const { return has_ended_; }
  PartitionReport report() const;

 private:
  class Epoch;

  void run();

  const PartitionedProject& project_;
  std::size_t partition_;
  std::string name_;
  nats::Connection& connection_;
  Log& log_;
  std::stop_source stop_;
  Retrier retrier_;
  std::vector<std::shared_ptr<Health>> sink_links_;
  std::atomic<bool> has_ended_ = false;

  mutable std::mutex mutex_;
  PartitionReport report_;
  Nanos behind_since_ = kEndOfTime;
  std::jthread thread_;
};

}  // namespace weir::cluster
