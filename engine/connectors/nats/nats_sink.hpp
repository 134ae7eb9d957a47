// The `nats` sink, which publishes a stream's rows to a JetStream subject.
#pragma once

#include "connectors/nats/jet_stream.hpp"
#include "runtime/config/connector_request.hpp"

namespace weir::nats {

/// Publishes each row once and in order. A header in every message has the writer's id and the number of the
/// message's last row, so a restarted sink resumes after the subject's last message.
class NatsSink final : public Sink {
 public:
  /// A partition of a project, which has a subject of its own. After a crash it writes the same batch again.
  struct Partition {
    std::size_t number;
    /// The path of the project's stream.
    std::string stream;
  };

  explicit NatsSink(const ConnectorRequest& request, std::optional<Partition> partition = {});

  std::string name() const override { return servers_.name + "/" + subject_; }
  std::optional<std::string> id() const override { return "nats:" + subject_; }
  bool is_live() const override { return true; }

  std::optional<std::uint64_t> inspect(const SinkPosition& position) override;
  std::optional<std::uint64_t> open(ConnectorContext& context, const SinkPosition& position) override;
  void write(const RowBatch& rows, std::uint64_t first) override;
  /// Like `write`, for rows whose numbers rise by more than one, as a partition numbers all its streams
  /// together.
  void write_numbered(const RowBatch& rows, std::span<const std::uint64_t> numbers);
  std::string commit() override;
  void poll() override { link_->connection.generation(); }
  void abort() noexcept override { link_.reset(); }
  void close() override;

 private:
  /// All that lasts from `open` to `abort` or `close`.
  struct Link {
    explicit Link(const Servers& servers) : connection(servers) {}

    Connection connection;
    JetStream jet_stream{connection};
    StreamState stream;
    std::string stored_subject;
    /// The sequence number of the subject's last message.
    std::uint64_t last_sequence = 0;
  };

  /// The numbers of the first and the last row of a message.
  struct RowRange {
    std::uint64_t first = 0;
    std::uint64_t last = 0;
  };

  struct Message {
    std::string bytes;
    RowRange rows;
    /// The last row that an earlier message with the same id is sure to have.
    std::uint64_t sure_last;
  };

  void start_epoch(std::uint64_t run, std::uint64_t after);
  void choose_writer_id(std::uint64_t run);
  void read_last_message();
  /// The number of the message's last row, or 0 for another writer's message.
  std::uint64_t position_in(const Stored& message) const;
  /// Encodes as many of the first `count` rows as fit in a message, and sets `count` to that number.
  Message encode(const RowBatch& rows, std::span<const std::uint64_t> numbers, std::size_t& count);
  Outgoing outgoing(const Message& message) const;
  void send_unsent();

  Servers servers_;
  std::string subject_;
  std::string stream_name_;
  std::optional<Partition> partition_;
  std::unique_ptr<Encoder> encoder_;
  /// The maximum number of rows in a message.
  std::size_t batch_;

  // The offset. A new epoch begins when the journal has lost rows that were published. Later rows reuse those
  // rows' numbers, so they need a new writer id, or they would be dropped as duplicates.
  std::uint64_t epoch_ = 0;
  /// The latest message of several rows for a stream that may remove it at once. It is stored before it is
  /// sent, as nothing else could tell where it ends.
  RowRange planned_;
  /// The last row that JetStream has acknowledged.
  std::uint64_t acknowledged_ = 0;

  ConnectorContext* context_ = nullptr;
  std::unique_ptr<Link> link_;
  std::string writer_id_;
  std::uint64_t written_ = 0;
  /// How many rows the project had when the sink was made, and whether the subject has been compared to that.
  std::optional<std::uint64_t> rows_at_start_;
  bool is_compared_ = false;
  /// The message whose sending has failed. `open` tries it again, so a sink that is refused stays failed.
  std::optional<Message> unsent_;
};

}  // namespace weir::nats
