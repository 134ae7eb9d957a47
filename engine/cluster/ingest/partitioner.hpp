// Hashes rows to the partitions of a project, and publishes them to its input stream in JetStream.
#pragma once

#include "base/health/retry.hpp"
#include "cluster/messages.hpp"
#include "cluster/partitioned_project.hpp"
#include "journal/events.hpp"
#include "project/computed_input.hpp"
#include "runtime/admission/max_ahead.hpp"

namespace weir::cluster {

/// Keeps at most one message in flight for each partition, which keeps the rows in order. Not thread-safe.
class Partitioner {
 public:
  /// One sender's numbered rows, which partitions deduplicate (see InputPart). A sender that sends a series
  /// again must repeat the same rows for each serial, and start no later than the end of its last flush.
  struct Series {
    std::string name;
    bool expires = false;
    std::uint64_t serial = 0;
    /// The next row's number for each subject. The Partitioner maintains it.
    std::vector<RowNumber> next = {};
  };

  Partitioner(const PartitionedProject& project, nats::Connection& connection, Retrier& retrier);

  /// `series` and `descriptor` must stay valid until the flush, which this call may do itself. Returns null,
  /// or why the row is rejected, which is valid until the next call.
  const Rejection* add(Series& series, plan::InputId input, const SourceDescriptor& descriptor,
                       const Batch::Entry& entry);
  /// Returns once JetStream has stored all the rows. If it throws a NatsError, some of the rows may have been
  /// stored, and the rest are discarded.
  void flush();
  /// Forgets the rows that have not been flushed.
  void discard();

 private:
  struct Message {
    std::string subject;
    std::string parts = {};
    std::vector<const SourceDescriptor*> descriptors = {};
    // The InputPart that is being filled.
    const Series* series = nullptr;
    RowNumber first = {};
    std::unique_ptr<journal::EventWriter> events = std::make_unique<journal::EventWriter>();

    std::size_t size() const { return parts.size() + events->bytes().size(); }
    void close_part();
  };

  std::size_t subject_for(plan::InputId input, const RowLayout& layout, const std::byte* row) const;
  /// Rejects a row that is too large or too far ahead of the wall clock, and truncates a reject's texts.
  void enforce_limits(InputRow& entry, plan::InputId input, const SourceDescriptor& descriptor);
  void send(std::vector<nats::Outgoing> messages);

  const PartitionedProject& project_;
  nats::JetStream jet_stream_;
  Retrier& retrier_;
  /// One message for each partition, and a last one for broadcast rows.
  std::vector<Message> messages_;
  /// One for each input.
  std::vector<RowPreview> previews_;
  bool has_keyed_rows_ = false;
  MaxAheadCheck max_ahead_{project_.compiled.settings.max_ahead};

  // Storage for the values that `enforce_limits` substitutes in an event.
  std::vector<std::byte> blank_row_;
  std::string rejection_message_;
  Rejection rejection_{};
  RowOrigin origin_;
};

}  // namespace weir::cluster
