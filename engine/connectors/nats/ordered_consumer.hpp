#pragma once

#include "connectors/nats/jet_stream.hpp"

namespace weir::nats {

/// Gives each message of a subject once, in order, whatever becomes of servers and connections. Its consumer
/// keeps nothing of worth, and is replaced as soon as it skips a message or falls silent.
class OrderedConsumer {
 public:
  OrderedConsumer(JetStream& jet_stream, std::string stream, std::string subject, std::uint64_t after)
      : jet_stream_(jet_stream), stream_(std::move(stream)), subject_(std::move(subject)), latest_(after) {}

  /// Nothing if none comes in time. It may be called again after a Fault.
  std::optional<Incoming> next(Nanos timeout);
  /// Whether the next call has to make a new one.
  bool lacks_consumer() const { return !consumer_; }

 private:
  struct Consumer {
    NatsSubscription inbox;
    std::string name;
    std::uint64_t delivered = 0;
    /// Of the request that is open.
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
