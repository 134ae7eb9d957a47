// A partition's log of outputs and checkpoints in JetStream, which also fences off earlier owners.
#pragma once

#include <deque>

#include "base/health/retry.hpp"
#include "cluster/messages.hpp"
#include "cluster/partitioned_project.hpp"

namespace weir::cluster {

/// Another daemon has claimed the partition.
class Fenced : public Error {
 public:
  using Error::Error;
};

/// The last part of the subject of a record of outputs.
inline const std::string kOutputs = "out";

/// Decodes a record of outputs, and fetches the pieces of one that did not fit in a message.
OutputRows read_outputs(std::string_view record, const std::string& stream, nats::JetStream& jet_stream,
                        Retrier& retrier);

/// One owner's right to write the log. A record is stored only if it directly follows the owner's last one,
/// so a newer claim makes every later write fail. The constructor and the methods may throw Fenced.
class CommitLog {
 public:
  /// What the earlier owners have left in the log.
  struct RecoveredState {
    /// The latest checkpoint's state, or empty if there is no checkpoint.
    std::string state = {};
    /// How many output rows the earlier owners have committed.
    std::uint64_t outputs = 0;
    /// The last record of outputs, if a crash may have kept it from being delivered downstream.
    std::optional<OutputRows> undelivered = {};
    /// The code that the earlier owners ran: its hash and, unless release 0.3.0 took the checkpoint, its
    /// journal::ProjectCode.
    std::uint64_t code_hash = 0;
    std::string code = {};
    /// Whether the state has emitted all the committed rows, so that no input need run again under that code.
    bool is_settled = true;
    /// The sequence numbers of the checkpoint's first record, or 0, and of the newest record that has been
    /// read.
    std::uint64_t first_record = 0;
    std::uint64_t last_record = 0;
  };

  /// With OtherCode, `state` and `code` are fetched only if the hash is not the project's.
  enum class Fetch { Always, OtherCode };
  /// Reads a log without claiming it.
  static RecoveredState read(const PartitionedProject& project, std::size_t partition,
                             nats::JetStream& jet_stream, Retrier& retrier, Fetch fetch);

  /// Claims the partition.
  CommitLog(const PartitionedProject& project, std::size_t partition, nats::JetStream& jet_stream,
            Retrier& retrier);

  /// The sequence number of the claim's record, which is greater than that of any earlier claim.
  std::uint64_t epoch() const { return epoch_; }
  std::uint64_t run() const { return header_.run; }

  RecoveredState recover();
  void commit(const OutputRows& rows);
  /// Stores a checkpoint, which also records that the first `outputs` rows have been delivered, of which the
  /// state has emitted `rows_made`. Trims the records that have long been obsolete.
  void checkpoint(std::string state, std::uint64_t outputs, std::uint64_t rows_made);

 private:
  void append(const std::string& kind, std::string_view body);
  /// Returns the sequence number of the first piece.
  std::uint64_t append_pieces(std::string_view bytes);
  void trim();

  const PartitionedProject& project_;
  std::size_t partition_;
  std::string stream_;
  nats::JetStream& jet_stream_;
  Retrier& retrier_;
  RecordHeader header_;
  std::uint64_t epoch_ = 0;
  std::uint64_t last_ = 0;
  /// For each checkpoint, the sequence number of its first record, and the steady time when this owner wrote
  /// or found it.
  std::deque<std::pair<std::uint64_t, Nanos>> checkpoints_;
};

}  // namespace weir::cluster
