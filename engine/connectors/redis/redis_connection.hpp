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

  /// It has no password in it.
  std::string name;
  /// With no port, it is the path of a socket.
  std::string host;
  int port = 0;
  std::string user;
  std::string password;
  std::string database;
};

/// The server cannot be reached, or has answered with an error. Either may pass.
class RedisError : public Error {
 public:
  using Error::Error;
};

/// A number is its digits, and nil is no text.
struct RedisReply {
  std::string text;
  std::vector<RedisReply> parts;
};

/// A blocking connection. After a RedisError it is of no more use.
class RedisConnection {
 public:
  explicit RedisConnection(const RedisServer& server);

  RedisReply command(const std::vector<std::string_view>& words);
  /// Sends the script only if the server lacks it. `words` are the count of keys, the keys and the arguments.
  RedisReply run_script(std::string_view script, std::vector<std::string_view> words);

  /// For a subscription: waits for as long as it takes.
  RedisReply next_message();
  /// For any thread: has that throw.
  void interrupt() const;

 private:
  RedisReply take_reply(void* reply) const;

  std::unique_ptr<redisContext, void (*)(redisContext*)> context_;
  std::string script_hash_;
};

}  // namespace weir::net
