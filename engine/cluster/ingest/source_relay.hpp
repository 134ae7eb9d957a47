// Relays the rows of a `nats` source to the partitions of a project.
#pragma once

#include <thread>

#include "cluster/ingest/partitioner.hpp"

namespace weir::cluster {

/// Runs on a thread of its own. The owner of the first partition starts it, and that partition stores the
/// source's offset.
class SourceRelay {
 public:
  /// Names the series that stores the source's offset. Its serial is the sequence number of the first message
  /// that may not have reached all partitions.
  static std::string series_of_position(const PartitionedProject& project,
                                        const PartitionedProject::Source& source);

  /// `position` is 0 at the first start.
  SourceRelay(const PartitionedProject& project, const PartitionedProject::Source& source,
              std::uint64_t position, nats::Connection& connection, Log& log);
  ~SourceRelay() { stop_.request_stop(); }

  /// Why the relay is stalled or has failed, or empty if it works. Thread-safe.
  std::string current_error() const { return has_failed_ ? failure_ : retrier_.current_error(); }

 private:
  void run(std::uint64_t position);
  void relay(const nats::Incoming& message, nats::SubjectReader& reader);
  void save_position(std::uint64_t position);

  const PartitionedProject& project_;
  const PartitionedProject::Source& source_;
  std::string name_;
  Log& log_;
  std::stop_source stop_;
  nats::Retrier retrier_;
  nats::JetStream jet_stream_;
  Partitioner partitioner_;
  Partitioner::Series series_;
  journal::SourceDescriptor descriptor_;
  Batch rows_{ChannelSize{}.batch_rows};
  /// Written once, before `has_failed_` is set, so it needs no lock.
  std::string failure_;
  std::atomic<bool> has_failed_ = false;
  std::jthread thread_;
};

}  // namespace weir::cluster
