// One partition of a project: deduplicates its input, runs it through an Executor, and numbers the outputs.
#pragma once

#include <deque>
#include <set>

#include "cluster/messages.hpp"
#include "cluster/partitioned_project.hpp"
#include "project/admission.hpp"

namespace weir::cluster {

struct BadRowCounts {
  std::uint64_t rejected = 0;
  std::uint64_t failed = 0;
  std::uint64_t late = 0;
};

/// A deterministic state machine: the same messages produce the same outputs, with the same numbers, on any
/// daemon. It does no I/O.
class Partition {
 public:
  /// Gives a new executor the state of a checkpoint that other code has taken, when the partition stood at
  /// `position` in its input.
  using Migration = std::function<void(const SavedState&, std::uint64_t position, Executor&)>;

  /// `state` is what `save` returned, or empty. The first `committed` output rows are already in the commit
  /// log, and are not emitted again.
  Partition(const PartitionedProject& project, std::size_t number, std::string_view state,
            std::uint64_t committed, Log& log, const Migration& migration = {});
  Partition(const Partition&) = delete;
  Partition& operator=(const Partition&) = delete;

  void run(const nats::Stored& message);
  /// Outputs that are committed must replay as they first ran, so a partition starts with the rule for late
  /// rows that its checkpoint names. This says whether the project's rule differs, and can now take over.
  bool is_late_rule_due() const {
    return executor_.uses_own_times() != executor_.options().uses_own_times() && rows_made_ >= committed_;
  }
  /// A checkpoint must follow before the next message runs.
  void adopt_late_rule() { executor_.set_uses_own_times(executor_.options().uses_own_times()); }
  /// The records of outputs that are yet to be committed, in order.
  std::deque<OutputRows>& outputs() { return outputs_; }

  /// `position` is how far the input has been read.
  std::string save(std::uint64_t position);
  std::uint64_t saved_position() const { return saved_position_; }
  std::uint64_t rows_made() const { return rows_made_; }
  /// The sequence number of the last message that has run, and the number of input rows since construction.
  std::uint64_t latest_message() const { return latest_message_; }
  std::uint64_t rows_taken() const { return ack_.rows(); }
  /// The greatest position that has been received for the series, or zeros.
  RowNumber position_of(const std::string& series) const;
  /// The counts of bad and late rows, over the partition's whole life.
  BadRowCounts bad_rows() const;
  /// The memory taken by the deduplication state of all series, most of which are Idempotency-Keys.
  std::size_t series_bytes() const { return series_bytes_; }
  const Executor& executor() const { return executor_; }
  Executor& executor() { return executor_; }

 private:
  struct SeriesState {
    /// Rows before this number are duplicates.
    RowNumber next;
    /// When the series is forgotten, measured by the senders' wall times, or kEndOfTime for never.
    Nanos expiry = kEndOfTime;
  };

  struct OutputReceiver final : RowReceiver {
    OutputReceiver(Partition& its_partition, plan::StreamId its_stream)
        : partition(its_partition), stream(its_stream) {}
    void receive(const std::byte* row) override { partition.publish(stream, row); }

    Partition& partition;
    plan::StreamId stream;
  };

  SeriesState& series_state_of(std::string_view series);
  void restore(std::string_view state, const Migration& migration);
  void run(const InputPart& part);
  void open(const journal::SourceEvent& event);
  void publish(plan::StreamId stream, const std::byte* row);
  bool is_shared_error(plan::StreamId stream, const std::byte* row) const;

  const PartitionedProject& project_;
  Log& log_;
  bool is_first_;
  Executor executor_;
  std::deque<OutputReceiver> output_receivers_;
  /// The file and line of each statement that only broadcast rows feed. Every partition has the same errors
  /// there, so only the first publishes them.
  std::set<std::string, std::less<>> shared_statements_;

  journal::EventReader events_;
  /// Keyed by the number of the source descriptor within the current message.
  std::map<std::uint64_t, Admission> admissions_;
  PublishAck ack_;
  std::map<std::string, SeriesState, std::less<>> series_states_;
  std::size_t series_bytes_ = 0;
  Nanos max_sent_at_ = kNoTime;
  std::uint64_t latest_message_ = 0;
  std::uint64_t saved_position_ = 0;
  BadRowCounts restored_bad_rows_;

  std::uint64_t committed_;
  std::uint64_t rows_made_ = 0;
  std::deque<OutputRows> outputs_;
};

}  // namespace weir::cluster
