// Connections and subscriptions of core NATS, as thin wrappers of libnats.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "base/time/nanos.hpp"
#include "connectors/nats/servers.hpp"
#include "weir/status.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the library's own names.
struct __natsConnection;
struct __natsSubscription;
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace weir::nats {

/// NATS has not answered, or has refused.
class NatsError : public Unavailable {
 public:
  /// The JetStream error codes that Weir checks for.
  enum Code {
    kNone = 0,
    kNoPeers = 10005,
    kNoConsumer = 10014,
    kNoMessage = 10037,
    kNoStream = 10059,
    kWrongLastSequence = 10071,
    kInactiveThresholdTooLong = 10153,
    kLastSequenceInFlight = 10164
  };

  explicit NatsError(const std::string& message, int its_code = kNone, bool is_lasting = false)
      : Unavailable(message, is_lasting), code(its_code) {}
  /// A refusal that lasts until a person mends it.
  static NatsError refusal(const std::string& message) {
    return NatsError(message, kNone, /*is_lasting=*/true);
  }

  int code;
};

struct Outgoing {
  std::string subject;
  std::string_view bytes;
  std::map<std::string, std::string> headers = {};

  /// The size that counts against a limit: the bytes and the headers.
  std::size_t size() const;
};

struct Incoming {
  std::string subject;
  std::string bytes;
  /// The status code, like "503", if this is a status message from the server. Otherwise empty.
  /// `bytes` is then the server's description.
  std::string status = {};
  // Set only for a message from a JetStream consumer: its sequence numbers in the stream and in the consumer,
  // the time when it was stored, and how many messages follow it.
  std::uint64_t sequence = 0;
  std::uint64_t delivery = 0;
  Nanos time = 0;
  std::uint64_t pending = 0;
};

/// Connects at its first use, and reconnects when necessary. Thread-safe. Every method may throw a NatsError.
class Connection {
 public:
  explicit Connection(Servers servers) : servers_(std::move(servers)) {}

  void publish(const Outgoing& message, const std::string& reply_to = {});
  /// The largest message that the server takes, with its headers.
  std::size_t max_message_size();
  /// A number that changes whenever the connection has been made again.
  std::uint64_t generation();
  /// Throws a lasting NatsError if the server has forbidden a subscription, or a message to a subject that
  /// starts with `subject`.
  void check_permitted(std::string_view subject);

 private:
  friend class NatsSubscription;
  using Handle = std::shared_ptr<__natsConnection>;

  /// Returns a connected handle, or throws.
  Handle handle();

  Servers servers_;
  std::mutex mutex_;
  Handle handle_;
  std::uint64_t handles_made_ = 0;
};

/// A subscription, for one thread.
class NatsSubscription {
 public:
  /// With no subject, the subscription receives replies under a unique inbox prefix.
  explicit NatsSubscription(Connection& connection, std::string subject = {})
      : connection_(connection), subject_(std::move(subject)) {}

  /// Subscribes, unless it has already done so on the current connection. Returns the inbox prefix, from
  /// which reply subjects are made. Throws a NatsError.
  const std::string& open();
  /// Returns the next message, or nothing if none arrives in time. Throws a NatsError.
  std::optional<Incoming> next(Nanos timeout);

 private:
  Connection& connection_;
  std::string subject_;
  std::string address_;
  Connection::Handle handle_;
  std::shared_ptr<__natsSubscription> subscription_;
};

}  // namespace weir::nats
