// Reads a partition's input from JetStream.
#pragma once

#include <deque>

#include "base/health/retry.hpp"
#include "cluster/messages.hpp"
#include "cluster/partitioned_project.hpp"
#include "connectors/nats/ordered_consumer.hpp"

namespace weir::cluster {

/// Merges one partition's messages with the broadcast messages, in the order in which JetStream stored them.
class InputLog {
 public:
  InputLog(const PartitionedProject& project, std::size_t partition, std::uint64_t position,
           nats::JetStream& jet_stream, Retrier& retrier);

  /// Returns the next message, or nothing if none arrives in time. Throws an Error if one may have been
  /// trimmed before it was read.
  std::optional<nats::Stored> next(Nanos timeout);
  /// From now on, `next` goes on after messages that have been trimmed.
  void skip_trimmed() { skips_trimmed_ = true; }
  /// Whether `next` need not ask the server for more.
  bool has_fetched() const { return !fetched_.empty(); }
  /// Whether the reader has ever caught up with the stream.
  bool has_reached_end() const { return has_reached_end_; }
  /// Sends the partition a message with no rows.
  void tick(const InputHeader& header);

  /// The sequence number up to which `next` has returned all of this partition's messages.
  std::uint64_t position() const { return position_; }
  /// How many of the partition's own messages wait, and the wall time since when they have. That time is
  /// kEndOfTime if none waits.
  std::uint64_t lag() const { return fetched_.empty() ? pending_ : fetched_.front().pending + 1; }
  Nanos behind_since() const { return lag() == 0 ? kEndOfTime : latest_time_; }

 private:
  void fetch(Nanos timeout);
  std::optional<nats::Stored> broadcast_before(std::uint64_t sequence);
  void skip_other_partitions();
  /// Throws an Error if unread messages were trimmed. Returns the sequence number of the stream's last
  /// message.
  std::uint64_t check_not_trimmed();

  const PartitionedProject& project_;
  std::string stream_;
  std::string subject_;
  bool has_broadcast_ = false;
  bool has_reached_end_ = false;
  bool skips_trimmed_ = false;
  nats::JetStream& jet_stream_;
  Retrier& retrier_;
  nats::OrderedConsumer consumer_;
  std::deque<nats::Incoming> fetched_;
  std::uint64_t position_;
  /// No broadcast message lies between `position_` and this sequence number.
  std::uint64_t clear_until_ = 0;
  std::uint64_t pending_ = 0;
  Nanos latest_time_ = 0;
  Nanos next_check_ = 0;
};

}  // namespace weir::cluster
