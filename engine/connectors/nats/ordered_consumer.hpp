// Reads a JetStream subject in order, through a pull consumer.
#pragma once

#include <set>

#include "connectors/nats/jet_stream.hpp"

namespace weir::nats {

constexpr std::string_view kPullSubject = "$JS.API.CONSUMER.MSG.NEXT";

/// Returns each message of a subject once, in order, despite failures of servers and connections. It tracks
/// its own offset, and attaches anew as soon as the server's consumer skips a message or falls silent.
///
/// An ephemeral consumer is then simply replaced. A durable one cannot be rewound, and redelivers late and
/// out of order, so the messages that it has already delivered are fetched from the stream one by one.
class OrderedConsumer {
 public:
  /// `durable` names a durable consumer, or is empty for ephemeral ones.
  OrderedConsumer(JetStream& jet_stream, std::string stream, std::string subject, std::uint64_t after,
                  std::string durable = {})
      : jet_stream_(jet_stream),
        stream_(std::move(stream)),
        subject_(std::move(subject)),
        durable_(std::move(durable)),
        latest_(after) {}

  // Each of these may be called again after a NatsError.

  /// Finds or creates the server's consumer, and asks it for messages. `next` does so when it has to.
  ConsumerState attach();
  bool is_attached() const { return attachment_ != nullptr; }
  /// Returns the next message, or nothing if none arrives in time.
  std::optional<Incoming> next(Nanos timeout);
  /// Lets the stream remove the messages up to this one. It does nothing for an ephemeral consumer.
  void acknowledge(std::uint64_t last);

 private:
  struct Attachment {
    NatsSubscription subscription;
    std::uint64_t connection;
    /// `deliveries` counts on with each message.
    ConsumerState consumer = {};
    /// Whether messages up to `consumer.last_delivered` are still to be fetched.
    bool has_backlog = false;
    /// Whether the stream has gone back behind the durable consumer, which would then skip new messages.
    bool is_ahead = false;

    // The open pull request: where its status goes, and how many messages it has brought, and may yet bring.
    std::uint64_t pulls = 0;
    std::string reply_to = {};
    std::uint64_t received = 0;
    std::uint64_t wanted = 0;
    Nanos deadline = 0;
  };

  void pull(Attachment& attachment);
  /// These two return false if the attachment is of no more use.
  bool receive(Attachment& attachment, Nanos end, std::optional<Incoming>& message);
  bool on_status(Attachment& attachment, const Incoming& status);

  JetStream& jet_stream_;
  std::string stream_;
  std::string subject_;
  std::string durable_;
  std::uint64_t latest_;
  std::uint64_t bytes_per_pull_ = std::uint64_t{2} << 20U;
  std::set<std::uint64_t> unacknowledged_;
  std::unique_ptr<Attachment> attachment_;
};

}  // namespace weir::nats
