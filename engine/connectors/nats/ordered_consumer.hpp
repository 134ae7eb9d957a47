// Reads a JetStream subject in order, through disposable pull consumers.
#pragma once

#include "connectors/nats/jet_stream.hpp"

namespace weir::nats {

/// Returns each message of a subject once, in order, despite failures of servers and connections. It tracks
/// its own offset, so it replaces the server's consumer as soon as that skips a message or falls silent.
class OrderedConsumer {
 public:
  OrderedConsumer(JetStream& jet_stream, std::string stream, std::string subject, std::uint64_t after)
      : jet_stream_(jet_stream), stream_(std::move(stream)), subject_(std::move(subject)), latest_(after) {}

  /// Returns the next message, or nothing if none arrives in time. It may be called again after a NatsError.
  std::optional<Incoming> next(Nanos timeout);
  /// Whether the next call of `next` has to create a consumer on the server.
  bool lacks_consumer() const { return !consumer_; }

 private:
  struct Consumer {
    NatsSubscription subscription;
    std::string name;
    std::uint64_t delivered = 0;
    /// How many more messages the open pull request may bring.
    std::uint64_t wanted = 0;
    Nanos deadline = 0;
  };

  void pull(Consumer& consumer);

  JetStream& jet_stream_;
  std::string stream_;
  std::string subject_;
  std::uint64_t latest_;
  std::unique_ptr<Consumer> consumer_;
};

}  // namespace weir::nats
