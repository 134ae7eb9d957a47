#pragma once

#include <deque>
#include <set>

#include "cluster/messages.hpp"
#include "cluster/partitioned_project.hpp"
#include "runtime/admission/row_admission.hpp"

namespace weir::cluster {

/// One partition as a state machine: the same messages give the same outputs, with the same numbers, on any
/// daemon. It does no I/O.
class Partition {
 public:
  /// `state` is what `save` gave, or empty. Of the outputs, that many are committed already, and are not
  /// given again.
  Partition(const PartitionedProject& project, std::size_t number, std::string_view state,
            std::uint64_t committed, Log& log);
  Partition(const Partition&) = delete;
  Partition& operator=(const Partition&) = delete;

  void run(const nats::Stored& message);
  /// Those that are to be committed, in order.
  std::deque<OutputRows>& outputs() { return outputs_; }

  /// `position` is how far the input has been read.
  std::string save(std::uint64_t position);
  std::uint64_t saved_position() const { return saved_position_; }
  std::uint64_t rows_made() const { return rows_made_; }
  /// The number of the last message that it has run, and how many rows it has taken since it was made.
  std::uint64_t latest_message() const { return latest_message_; }
  std::uint64_t rows_taken() const { return ack_.rows(); }
  /// The greatest that it has had, or 0.
  std::uint64_t serial_of(const std::string& series) const;
  /// The memory of the series that it remembers, most of which are Idempotency-Keys.
  std::size_t series_bytes() const { return series_bytes_; }
  const Executor& executor() const { return executor_; }

 private:
  struct Mark {
    RowNumber next;
    /// A sender's wall time, or kEndOfTime.
    Nanos expiry = kEndOfTime;
  };

  struct Publisher final : RowReceiver {
    Publisher(Partition& its_partition, plan::StreamId its_stream)
        : partition(its_partition), stream(its_stream) {}
    void receive(const std::byte* row) override { partition.publish(stream, row); }

    Partition& partition;
    plan::StreamId stream;
  };

  Mark& mark_of(std::string_view series);
  void restore(std::string_view state);
  void run(const InputPart& part);
  void open(const journal::SourceEvent& event);
  void publish(plan::StreamId stream, const std::byte* row);
  bool is_error_of_all(plan::StreamId stream, const std::byte* row) const;

  const PartitionedProject& project_;
  Log& log_;
  bool is_first_;
  Executor executor_;
  std::deque<Publisher> publishers_;
  /// The places of the statements whose errors the first partition publishes.
  std::set<std::string, std::less<>> shared_statements_;

  journal::EventReader events_;
  /// By the numbers of the current message's ways.
  std::map<std::uint64_t, RowAdmission> admissions_;
  PublishAck ack_;
  std::map<std::string, Mark, std::less<>> marks_;
  std::size_t series_bytes_ = 0;
  Nanos latest_sending_ = kNoTime;
  std::uint64_t latest_message_ = 0;
  std::uint64_t saved_position_ = 0;

  std::uint64_t committed_;
  std::uint64_t rows_made_ = 0;
  std::deque<OutputRows> outputs_;
};

}  // namespace weir::cluster
