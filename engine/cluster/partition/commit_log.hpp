// A partition's log of outputs and checkpoints in JetStream, which also fences off earlier owners.
#pragma once

#include <deque>

#include "cluster/messages.hpp"
#include "cluster/partitioned_project.hpp"
#include "connectors/nats/retrier.hpp"

namespace weir::cluster {

/// Another daemon has claimed the partition.
class Fenced : public Error {
 public:
  using Error::Error;
};

/// The last part of the subject of a record of outputs.
inline const std::string kOutputs = "out";

/// One owner's right to write the log. A record is stored only if it directly follows the owner's last one,
/// so a newer claim makes every later write fail. The constructor and the methods may throw Fenced.
class CommitLog {
 public:
  /// What the earlier owners have left in the log.
  struct RecoveredState {
    /// The latest checkpoint's state, or empty if there is no checkpoint.
    std::string state;
    /// How many output rows the earlier owners have committed.
    std::uint64_t outputs = 0;
    /// The last record of outputs, if a crash may have kept it from being delivered downstream.
    std::optional<OutputRows> undelivered = {};
  };

  /// Claims the partition.
  CommitLog(const PartitionedProject& project, std::size_t partition, nats::JetStream& jet_stream,
            nats::Retrier& retrier);

  /// The sequence number of the claim's record, which is greater than that of any earlier claim.
  std::uint64_t epoch() const { return epoch_; }
  std::uint64_t run() const { return header_.run; }

  RecoveredState recover();
  void commit(const OutputRows& rows) { append(kOutputs, rows.encoded()); }
  /// Stores a checkpoint, which also records that the first `outputs` rows have been delivered. Trims the
  /// records that have long been obsolete.
  void checkpoint(std::string_view state, std::uint64_t outputs);

 private:
  void append(const std::string& kind, std::string_view body);
  /// Returns a reader of the bytes after the RecordHeader.
  static BinaryReader body_of(const nats::Stored& record);
  void trim();

  const PartitionedProject& project_;
  std::size_t partition_;
  std::string stream_;
  nats::JetStream& jet_stream_;
  nats::Retrier& retrier_;
  RecordHeader header_;
  std::uint64_t epoch_ = 0;
  std::uint64_t last_ = 0;
  /// For each checkpoint, the sequence number of its first record, and the steady time when this owner wrote
  /// or found it.
  std::deque<std::pair<std::uint64_t, Nanos>> checkpoints_;
};

}  // namespace weir::cluster
