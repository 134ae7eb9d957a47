#pragma once

#include "connectors/nats/message_reader.hpp"
#include "connectors/nats/ordered_consumer.hpp"

namespace weir::nats {

/// The keys of a `nats` source.
struct SourceSettings {
  /// Throws a diagnostic.
  static SourceSettings from(const ConnectorRequest& request);
  std::string name() const { return servers.name + "/" + subject; }

  Servers servers;
  std::string subject;
  std::optional<FileFormat> format;
  TextTarget target;
  bool starts_at_end;
};

/// The messages of a source.
class SubjectReader {
 public:
  struct Start {
    /// The number of the first message that may come.
    std::uint64_t sequence;
    /// Whether the stream has fewer messages than it had, and so is another.
    bool is_new_stream;
  };

  /// From `next`, which then goes on at the start of the new stream.
  struct NewStream : Error {
    NewStream() : Error("the stream has been made anew") {}
  };

  /// `on_gap` is told, in words, of messages that the stream no longer has.
  SubjectReader(const SourceSettings& settings, std::function<void(const std::string&)> on_gap, Log& log);

  // These throw a Fault, and may be called again.
  /// `sequence` is where it was before, or 0.
  Start start_at(std::uint64_t sequence);
  std::optional<Incoming> next(Nanos timeout);

  void read(const Incoming& message, const MessageReader::Room& get_batch) {
    rows_.read(message.bytes, message.sequence, get_batch);
  }

 private:
  void look_for_gap();
  void look_for_new_stream();

  const SourceSettings& settings_;
  std::function<void(const std::string&)> on_gap_;
  Connection connection_;
  JetStream jet_stream_{connection_};
  MessageReader rows_;
  std::string stream_;
  std::string created_;
  std::optional<OrderedConsumer> follower_;
  bool is_stream_in_doubt_ = false;
  /// Of the message before `expected_`, once there is one.
  std::optional<std::size_t> latest_hash_;
  std::optional<Incoming> unchecked_;
  std::uint64_t expected_ = 0;
  Nanos next_look_ = 0;
};

}  // namespace weir::nats
