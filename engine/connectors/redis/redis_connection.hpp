// A blocking Redis client, as a thin wrapper of hiredis.
#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <vector>

#include "runtime/config/settings.hpp"
#include "weir/error.hpp"

struct redisContext;  // NOLINT(readability-identifier-naming)

namespace weir::net {

struct RedisServer {
  /// Reads the keys `redis` and `password`. Throws a diagnostic.
  static RedisServer from(const Settings& settings);

  /// The name for logs, which contains no password.
  std::string name;
  /// If `port` is 0, this is the path of a Unix socket.
  std::string host;
  int port = 0;
  std::string user;
  std::string password;
  std::string database;
};

/// The server cannot be reached, or has replied with an error. Either may be temporary.
class RedisError : public Error {
 public:
  using Error::Error;
};

/// An integer reply has its digits as `text`, a nil has an empty `text`, and an array has `parts`.
struct RedisReply {
  std::string text;
  std::vector<RedisReply> parts;
};

/// A connection must be discarded after it has thrown a RedisError.
class RedisConnection {
 public:
  explicit RedisConnection(const RedisServer& server);

  RedisReply command(const std::vector<std::string_view>& words);
  /// Sends the script only if the server lacks it. `words` are the count of keys, the keys and the arguments.
  RedisReply run_script(std::string_view script, std::vector<std::string_view> words);

  /// Waits, with no timeout, for the next message of a subscription.
  RedisReply next_message();
  /// Makes a blocked `next_message` throw. Thread-safe.
  void interrupt() const;

 private:
  RedisReply take_reply(void* reply) const;

  std::unique_ptr<redisContext, void (*)(redisContext*)> context_;
  std::string script_hash_;
};

}  // namespace weir::net
