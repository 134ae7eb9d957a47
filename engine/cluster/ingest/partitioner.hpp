#pragma once

#include "cluster/messages.hpp"
#include "cluster/partitioned_project.hpp"
#include "connectors/nats/retrier.hpp"
#include "journal/events.hpp"

namespace weir::cluster {

/// Sends rows to the partitions of a project, for one thread. It has at most one message in flight for each,
/// which keeps the rows in order.
class Partitioner {
 public:
  /// Whoever sends a series again must give each serial the same rows, and start no later than where it has
  /// been flushed.
  struct Series {
    std::string name;
    bool expires = false;
    std::uint64_t serial = 0;
    /// By subject, for the dispatcher.
    std::vector<RowNumber> next = {};
  };

  Partitioner(const PartitionedProject& project, nats::Connection& connection, nats::Retrier& retrier);

  /// The series and the way must last until the flush. Gives why the row is rejected, if it is, which is
  /// valid until the next call. It may flush.
  const Rejection* add(Series& series, plan::InputId input, const journal::SourceDescriptor& descriptor,
                       const Batch::Entry& entry);
  /// Returns once JetStream has stored all the rows. If it throws a Fault, some of them may be, and it
  /// forgets the rest.
  void flush();
  /// Forgets the rows that have not been flushed.
  void discard();

 private:
  struct Message {
    std::string subject;
    std::string parts = {};
    std::vector<const journal::SourceDescriptor*> ways = {};
    // The part that is open.
    const Series* series = nullptr;
    RowNumber first = {};
    std::unique_ptr<journal::EventWriter> events = std::make_unique<journal::EventWriter>();

    std::size_t size() const { return parts.size() + events->bytes().size(); }
    void close_part();
  };

  std::size_t subject_for(plan::InputId input, const RowLayout& layout, const std::byte* row) const;
  void screen(journal::RowEvent& event, const journal::SourceDescriptor& descriptor);
  void send(std::vector<nats::Outgoing> messages);

  const PartitionedProject& project_;
  nats::JetStream jet_stream_;
  nats::Retrier& retrier_;
  /// For each partition, and then for all.
  std::vector<Message> messages_;
  bool has_keyed_rows_ = false;
  Nanos latest_allowed_ = kNoTime;

  // What `screen` puts in a row's place.
  std::vector<std::byte> blank_row_;
  std::string why_;
  Rejection rejection_{};
  RowOrigin origin_;
};

}  // namespace weir::cluster
