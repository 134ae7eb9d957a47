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

struct Stored {
  std::uint64_t sequence;
  std::string bytes;
  /// As they are sent.
  std::string headers = {};
};

struct Ack {
  std::uint64_t sequence;
  bool is_duplicate;
};

/// One thread's requests to JetStream. Each is tried once, and throws a Fault.
///
/// They go as plain requests, as libnats can neither read the next message of a subject from a stream's
/// leader, nor tell the outcome of each of several messages in flight.
class JetStream {
 public:
  explicit JetStream(Connection& connection) : connection_(connection), answers_(connection) {}

  Connection& connection() const { return connection_; }

  StreamState state_of(const std::string& stream);
  void create(const StreamSpec& spec);
  void update(const StreamSpec& spec);
  /// Removes the messages before that one.
  void trim(const std::string& stream, std::uint64_t first_kept);
  /// The one that stores it.
  std::string stream_of(const std::string& subject);

  // The stream's leader answers these, so they are never stale.
  std::optional<Stored> at(const std::string& stream, std::uint64_t sequence);
  std::optional<Stored> last_of(const std::string& stream, const std::string& subject);
  std::optional<Stored> first_after(const std::string& stream, const std::string& subject,
                                    std::uint64_t sequence);

  /// One that has had no answer may be stored all the same.
  Ack publish(const Outgoing& message);
  /// Sends them side by side.
  std::vector<std::variant<Ack, NatsError>> publish_all(std::span<const Outgoing> messages);

  /// Gives the name of a consumer that needs no acknowledgements, and goes once it is not used.
  std::string add_consumer(const std::string& stream, const std::string& subject, std::uint64_t first);

 private:
  /// Empty where there is no answer.
  std::vector<std::string> exchange(std::span<const Outgoing> requests);
  std::string ask(const std::string& action, const std::string& arguments);
  std::optional<Stored> get(const std::string& stream, const std::string& arguments);

  Connection& connection_;
  NatsSubscription answers_;
  std::uint64_t requests_ = 0;
};

}  // namespace weir::nats
