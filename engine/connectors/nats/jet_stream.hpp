// A client of the JetStream API: manages streams, publishes, and reads stored messages.
#pragma once

#include <span>
#include <variant>

#include "connectors/nats/connection.hpp"

namespace weir::nats {

struct StreamSpec {
  std::string name;
  std::string subjects;
  std::string description;
  std::int64_t replicas;
  /// 0 for no limit.
  Nanos max_age = 0;
};

struct StreamState {
  StreamSpec spec;
  std::uint64_t first;
  std::uint64_t last;
  std::string created = {};
};

/// A message that a stream has stored.
struct Stored {
  std::uint64_t sequence;
  std::string bytes;
  /// The raw header block, in NATS' wire format.
  std::string headers = {};
};

struct Ack {
  std::uint64_t sequence;
  bool is_duplicate;
};

/// Sends one thread's requests to JetStream. Each is tried once, and throws a NatsError if it fails.
///
/// They are plain NATS requests, as libnats can neither read the next message of a subject from a stream's
/// leader, nor tell the outcome of each of several messages in flight.
class JetStream {
 public:
  explicit JetStream(Connection& connection) : connection_(connection), replies_(connection) {}

  Connection& connection() const { return connection_; }

  StreamState state_of(const std::string& stream);
  void create(const StreamSpec& spec);
  void update(const StreamSpec& spec);
  /// Removes the messages before `first_kept`.
  void trim(const std::string& stream, std::uint64_t first_kept);
  /// Returns the name of the stream that stores the subject.
  std::string stream_of(const std::string& subject);

  // The stream's leader answers these, so they are never stale.
  std::optional<Stored> at(const std::string& stream, std::uint64_t sequence);
  std::optional<Stored> last_of(const std::string& stream, const std::string& subject);
  std::optional<Stored> first_after(const std::string& stream, const std::string& subject,
                                    std::uint64_t sequence);

  /// If this throws for lack of a reply, the message may still have been stored.
  Ack publish(const Outgoing& message);
  /// Sends all the messages before it waits for any reply. Returns the outcome of each.
  std::vector<std::variant<Ack, NatsError>> publish_all(std::span<const Outgoing> messages);

  /// Creates an ephemeral pull consumer that needs no acknowledgements, and returns its name. The server
  /// deletes it once it is idle.
  std::string add_consumer(const std::string& stream, const std::string& subject, std::uint64_t first);

 private:
  /// Returns the reply to each request, which is empty if none came in time.
  std::vector<std::string> exchange(std::span<const Outgoing> requests);
  std::string api_request(const std::string& action, const std::string& arguments);
  std::optional<Stored> get(const std::string& stream, const std::string& arguments);

  Connection& connection_;
  NatsSubscription replies_;
  std::uint64_t requests_ = 0;
};

}  // namespace weir::nats
