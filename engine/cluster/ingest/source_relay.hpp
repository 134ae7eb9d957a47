// Relays the rows of a `nats` source to the partitions of a project.
#pragma once

#include <thread>

#include "cluster/ingest/partitioner.hpp"
#include "connectors/nats/source_offset.hpp"
#include "runtime/endpoints/source_driver.hpp"

namespace weir::cluster {

/// Takes a worker's place at the other end of a SourceDriver's channel, on a thread of its own. The owner of
/// the first partition starts it, and that partition stores the source's offset.
class SourceRelay {
 public:
  /// Names the series whose position stores the source's offset. Its serial is that of the first message that
  /// may not have reached all partitions, and its row is the offset's time.
  static std::string series_of_position(const PartitionedProject& project,
                                        const PartitionedProject::Source& source);

  /// `position` is zeros at the first start.
  SourceRelay(const PartitionedProject& project, const PartitionedProject::Source& source, RowNumber position,
              nats::Connection& connection);
  ~SourceRelay();

  /// Why the relay is stalled or has failed, or empty if it works. Thread-safe.
  std::string current_error() const;

 private:
  void run();
  void relay(const Batch& batch);
  void on_offset(const nats::SourceOffset& offset);
  /// Stores the rows so far, and then the offset after them.
  void store();

  const PartitionedProject& project_;
  const PartitionedProject::Source& source_;
  std::stop_source stop_;
  std::shared_ptr<Health> source_health_;
  Retrier retrier_;
  nats::JetStream jet_stream_;
  Partitioner partitioner_;
  Partitioner::Series series_;
  SourceDescriptor descriptor_;
  RowNumber reached_;
  RowNumber stored_;

  SourceDriver driver_;
  std::shared_ptr<EventCount> waker_ = std::make_shared<EventCount>();
  std::shared_ptr<Channel> channel_;
  std::jthread driver_thread_;
  std::jthread thread_;
};

}  // namespace weir::cluster
