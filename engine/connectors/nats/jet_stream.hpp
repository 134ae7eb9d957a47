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
  enum class Retention { Limits, Interest, WorkQueue };

  /// Whether the stream removes a message once its consumers have acknowledged it.
  bool is_consumed() const { return retention != Retention::Limits; }

  StreamSpec spec;
  std::vector<std::string> subjects = {};
  Retention retention = Retention::Limits;
  /// Whether a limit on age, count or size can remove messages.
  bool has_limits = false;
  /// The largest message that both the stream and the server take, with its headers.
  std::size_t max_message_size = 0;
  /// The two sides of the stream's `subject_transform`, or empty.
  std::string transform_from = {};
  std::string transform_to = {};

  std::uint64_t first = 0;
  std::uint64_t last = 0;
  /// The times at which those two messages were stored, and the stream was made. 0 if unknown.
  Nanos first_time = 0;
  Nanos last_time = 0;
  Nanos created = 0;
  /// How many messages between `first` and `last` are gone.
  std::uint64_t deleted = 0;
};

struct ConsumerState {
  std::string name;
  bool is_new;
  /// How many deliveries it has made, and the highest sequence number among them.
  std::uint64_t deliveries;
  std::uint64_t last_delivered;
  /// Every message up to `ack_floor` is acknowledged, and `unacknowledged` delivered ones are not.
  std::uint64_t ack_floor;
  std::uint64_t unacknowledged;
  std::uint64_t open_pulls;
  /// The limits on one pull. Each is 0 if there is none.
  std::uint64_t max_batch;
  std::uint64_t max_bytes;
  Nanos max_expiry;
};

/// A message that a stream has stored.
struct Stored {
  std::uint64_t sequence;
  std::string bytes;
  /// The raw header block, in NATS' wire format.
  std::string headers = {};
  Nanos time = 0;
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
  /// The sorted sequence numbers of the messages that StreamState::deleted counts.
  std::vector<std::uint64_t> deleted_in(const std::string& stream);
  void create(const StreamSpec& spec);
  /// Sets a stream's replicas and maximum age, and leaves its other settings as they are.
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
  ConsumerState add_consumer(const std::string& stream, const std::string& subject, std::uint64_t first);
  /// Returns the durable pull consumer with that name, which is created if the stream lacks it.
  ConsumerState durable_consumer(const std::string& stream, const std::string& subject,
                                 const std::string& name);
  void delete_consumer(const std::string& stream, const std::string& name);
  /// Acknowledges messages that a durable consumer has delivered, to this reader or to an earlier one.
  void acknowledge(const std::string& stream, const std::string& consumer,
                   std::span<const std::uint64_t> sequences);

 private:
  /// Returns the reply to each request, or nothing if none came in time.
  std::vector<std::optional<std::string>> exchange(std::span<const Outgoing> requests);
  std::string request(const Outgoing& message);
  std::string api_request(const std::string& action, const std::string& arguments);
  std::optional<Stored> get(const std::string& stream, const std::string& arguments);

  Connection& connection_;
  NatsSubscription replies_;
  std::uint64_t requests_ = 0;
};

}  // namespace weir::nats
