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

/// An owner's hold on a partition. Each record is stored only if it comes straight after the owner's last, so
/// a newer claim makes every later write fail. All of it may throw Deposed.
class CommitLog {
 public:
  /// What the earlier owners have left.
  struct Legacy {
    /// Empty if there is no checkpoint.
    std::string state;
    /// How many rows they have committed.
    std::uint64_t outputs = 0;
    /// The last of those, if a crash may have kept them from going further.
    std::optional<OutputRows> undelivered = {};
  };

  /// Claims the partition.
  CommitLog(const PartitionedProject& project, std::size_t partition, nats::JetStream& jet_stream,
            nats::Retrier& retrier);

  /// The number of the claim, which is greater than that of any earlier one.
  std::uint64_t epoch() const { return epoch_; }
  std::uint64_t run() const { return head_.run; }

  Legacy legacy();
  void commit(const OutputRows& rows) { append(kOutputs, rows.encoded()); }
  /// Says too that the outputs so far, which are that many, are delivered. Trims what is long out of date.
  void checkpoint(std::string_view state, std::uint64_t outputs);

 private:
  void append(const std::string& kind, std::string_view body);
  /// What follows its head.
  static BinaryReader body_of(const nats::Stored& record);
  void trim();

  const PartitionedProject& project_;
  std::size_t partition_;
  std::string stream_;
  nats::JetStream& jet_stream_;
  nats::Retrier& retrier_;
  RecordHeader head_;
  std::uint64_t epoch_ = 0;
  std::uint64_t last_ = 0;
  /// Where each starts, and the steady time since which it is known.
  std::deque<std::pair<std::uint64_t, Nanos>> checkpoints_;
};

}  // namespace weir::cluster
