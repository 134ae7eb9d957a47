#pragma once

#include "connectors/nats/jet_stream.hpp"
#include "connectors/nats/message_format.hpp"

namespace weir::nats {

/// The keys of a `nats` sink.
struct SinkSettings {
  /// Throws a diagnostic.
  static SinkSettings from(const ConnectorRequest& request);
  std::string name() const { return servers.name + "/" + subject; }

  Servers servers;
  std::string subject;
  std::optional<FileFormat> format;
  /// Null for binary.
  std::shared_ptr<const RowFormatter> formatter;
  RowLayout layout;
  /// The most rows in a message.
  std::size_t batch;
};

/// Puts numbered rows on a subject, each once and in order. Every message says how far its writer has come,
/// so that whoever takes its place can go on from there.
class SubjectWriter {
 public:
  struct Row {
    /// They rise from 1.
    std::uint64_t number;
    const std::byte* bytes;
  };

  /// `id` stands for whatever has numbered the rows. `on_gap` is told, in words, of a row that is too large.
  SubjectWriter(const SinkSettings& settings, Connection& connection, std::string subject, std::uint64_t id,
                std::function<void(const std::string&)> on_gap);

  /// Leaves out those that the subject has. After a Fault, call it again with the same rows.
  void write(std::span<const Row> rows);
  /// The number of the last row that the subject has, or 0.
  std::uint64_t last_written();

 private:
  void look_at_subject();
  /// Gives false for another writer's message.
  bool learn_from(const Stored& message);
  /// Gives how many it has taken.
  std::size_t fill_message(std::span<const Row> rows, std::size_t max_bytes);
  void send(std::span<const Row> rows);

  const SinkSettings& settings_;
  JetStream jet_stream_;
  std::string subject_;
  std::string id_;
  std::function<void(const std::string&)> on_gap_;
  std::string head_;
  std::string message_;
  std::string stream_;
  /// That of the subject's last message, while it is known.
  std::optional<std::uint64_t> last_sequence_;
  std::uint64_t written_ = 0;
};

}  // namespace weir::nats
