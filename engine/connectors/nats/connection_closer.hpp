// Frees a NATS connection and its subscriptions safely, despite a race in libnats.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>

#include <nats/nats.h>

namespace weir::nats {

struct ConnectionCounts {
  /// How many messages the library's reader has begun.
  std::uint64_t messages = 0;
  std::uint64_t reconnects = 0;
};
ConnectionCounts counts_of(natsConnection* connection);

/// The deleter of a connection, which also frees its subscriptions.
///
/// libnats 3.4 looks up a message's subscription, and then uses it without holding it. So one
/// that has ended is freed only once the library's reader has gone on to another message.
class ConnectionCloser {
 public:
  /// Unsubscribes now, and frees the subscription once that is safe. Thread-safe.
  void end(natsConnection* connection, natsSubscription* subscription);
  void operator()(natsConnection* connection);

 private:
  struct Ended {
    natsSubscription* subscription;
    /// How many messages the library's reader had begun when the subscription ended.
    std::uint64_t messages;
  };

  /// The mutex is on the heap, as a deleter must be movable.
  std::unique_ptr<std::mutex> mutex_ = std::make_unique<std::mutex>();
  std::deque<Ended> ended_;
};

}  // namespace weir::nats
