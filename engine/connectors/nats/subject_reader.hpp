// Reads the subject of a `nats` source, for a single daemon or for a cluster.
#pragma once

#include "connectors/nats/message_reader.hpp"
#include "connectors/nats/ordered_consumer.hpp"

namespace weir::nats {

/// The keys of a `nats` source.
struct SourceSettings {
  /// Reads the source's keys. Throws a diagnostic for a bad one.
  static SourceSettings from(const ConnectorRequest& request);
  std::string name() const { return servers.name + "/" + subject; }

  Servers servers;
  std::string subject;
  std::optional<FileFormat> format;
  TextTarget target;
  bool starts_at_end;
};

/// Returns a subject's messages in order. It detects messages that were trimmed before they were read, and a
/// stream that was deleted and created again.
class SubjectReader {
 public:
  struct Start {
    /// The number of the first message that may come.
    std::uint64_t sequence;
    /// Whether the stream ends before the saved offset, and so must have been created again.
    bool is_new_stream;
  };

  /// Thrown by `next` when the stream has been created again. The next call reads the new stream from its
  /// start.
  struct NewStream : Error {
    NewStream() : Error("the stream has been made anew") {}
  };

  /// `on_gap` receives a description of any messages that the stream no longer has.
  SubjectReader(const SourceSettings& settings, std::function<void(const std::string&)> on_gap, Log& log);

  // `start_at` and `next` may throw a NatsError, and can then be called again.
  /// `sequence` is the message to resume at, or 0 at the first start.
  Start start_at(std::uint64_t sequence);
  std::optional<Incoming> next(Nanos timeout);

  void read(const Incoming& message, const MessageReader::BatchProvider& get_batch) {
    rows_.read(message.bytes, message.sequence, get_batch);
  }

 private:
  void check_for_gap();
  void check_for_new_stream();

  const SourceSettings& settings_;
  std::function<void(const std::string&)> on_gap_;
  Connection connection_;
  JetStream jet_stream_{connection_};
  MessageReader rows_;
  std::string stream_;
  std::string created_;
  std::optional<OrderedConsumer> consumer_;
  bool may_be_new_stream_ = false;
  /// The hash of the message before `expected_`, once one has been read.
  std::optional<std::size_t> latest_hash_;
  /// A message that has arrived, and is kept here in case the checks that follow throw.
  std::optional<Incoming> unchecked_;
  std::uint64_t expected_ = 0;
  Nanos next_gap_check_ = 0;
};

}  // namespace weir::nats
