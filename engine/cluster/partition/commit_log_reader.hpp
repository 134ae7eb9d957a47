// Passes the rows that a partition commits, wherever it runs, to this daemon's readers of the project.
#pragma once

#include <thread>

#include "base/health/retry.hpp"
#include "cluster/partitioned_project.hpp"
#include "connectors/nats/ordered_consumer.hpp"
#include "runtime/worker/worker.hpp"

namespace weir::cluster {

/// Follows one commit log on a thread of its own. Subscribers, queries and bindings thus see an ordinary
/// worker, and need know nothing of partitions.
class CommitLogReader {
 public:
  /// `output_worker` is the worker that the readers are attached to. It gets no input of its own. Reading
  /// starts after the record with the sequence number `after`.
  CommitLogReader(const PartitionedProject& project, std::size_t partition, std::uint64_t after,
                  Worker& output_worker, nats::Connection& connection);
  ~CommitLogReader() { stop(); }

  /// The thread first reads to the end of what is committed, unless that takes long.
  void stop() { stop_.request_stop(); }

 private:
  void run();
  void emit_next();
  void emit(const nats::Incoming& message);

  std::string stream_;
  std::string subject_;
  std::stop_source stop_;
  Retrier retrier_;
  nats::JetStream jet_stream_;
  nats::OrderedConsumer consumer_;
  std::vector<RowLayout> layouts_;
  std::shared_ptr<EventCount> waker_ = std::make_shared<EventCount>();
  std::shared_ptr<Channel> channel_;
  std::uint64_t position_;
  std::optional<std::uint64_t> rows_so_far_;
  std::jthread thread_;
};

}  // namespace weir::cluster
