// Writes the subject of a `nats` sink, for a single daemon or for a cluster.
#pragma once

#include "connectors/nats/jet_stream.hpp"
#include "connectors/nats/message_format.hpp"

namespace weir::nats {

/// The keys of a `nats` sink.
struct SinkSettings {
  /// Reads the sink's keys. Throws a diagnostic for a bad one.
  static SinkSettings from(const ConnectorRequest& request);
  std::string name() const { return servers.name + "/" + subject; }

  Servers servers;
  std::string subject;
  std::optional<FileFormat> format;
  /// Null for binary.
  std::shared_ptr<const RowFormatter> formatter;
  RowLayout layout;
  /// The maximum number of rows in a message.
  std::size_t batch;
};

/// Publishes numbered rows to a subject, each once and in order. A header in every message has the number of
/// its last row, so that a later writer with the same id can resume there.
class SubjectWriter {
 public:
  struct Row {
    /// Row numbers start from 1, and increase.
    std::uint64_t number;
    const std::byte* bytes;
  };

  /// `id` identifies the numbering of the rows. `on_gap` receives a description of any row that is dropped
  /// for being too large.
  SubjectWriter(const SinkSettings& settings, Connection& connection, std::string subject, std::uint64_t id,
                std::function<void(const std::string&)> on_gap);

  /// Skips the rows that the subject already has. After a NatsError, call it again with the same rows.
  void write(std::span<const Row> rows);
  /// The number of the last row that the subject has, or 0.
  std::uint64_t last_written();

 private:
  void read_last_message();
  /// Advances `written_` to the position in the message's header. Returns false for another writer's message.
  bool read_position(const Stored& message);
  /// Encodes the first rows into `message_`, and returns how many it took.
  std::size_t fill_message(std::span<const Row> rows, std::size_t max_bytes);
  void send(std::span<const Row> rows);

  const SinkSettings& settings_;
  JetStream jet_stream_;
  std::string subject_;
  std::string id_;
  std::function<void(const std::string&)> on_gap_;
  std::string message_prefix_;
  std::string message_;
  std::string stream_;
  /// The sequence number of the subject's last message, while it is known.
  std::optional<std::uint64_t> last_sequence_;
  std::uint64_t written_ = 0;
};

}  // namespace weir::nats
