// Connections and subscriptions of core NATS, as thin wrappers of libnats.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "base/time/nanos.hpp"
#include "connectors/nats/servers.hpp"
#include "weir/error.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the library's own names.
struct __natsConnection;
struct __natsSubscription;
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace weir::nats {

/// NATS has not answered, or has refused.
class NatsError : public Error {
 public:
  /// The JetStream error codes that Weir checks for. kAccessDenied is Weir's own, for a failure of
  /// authentication or TLS.
  enum Code {
    kAccessDenied = -1,
    kNone = 0,
    kUnavailable = 10008,
    kNoMessage = 10037,
    kNoStream = 10059,
    kWrongLastSequence = 10071
  };

  explicit NatsError(const std::string& message, int its_code = kNone) : Error(message), code(its_code) {}

  /// Whether JetStream has said for sure that it has not done what was asked.
  bool is_refusal() const { return code > kNone && code != kUnavailable; }

  int code;
};

struct Outgoing {
  std::string subject;
  std::string_view bytes;
  std::map<std::string, std::string> headers = {};
};

struct Incoming {
  std::string subject;
  std::string bytes;
  /// The status code, like "503", if this is a status message from the server. Otherwise empty.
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

 private:
  friend class NatsSubscription;
  using Handle = std::shared_ptr<__natsConnection>;

  /// Returns a connected handle, or throws.
  Handle handle();

  Servers servers_;
  std::mutex mutex_;
  Handle handle_;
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
