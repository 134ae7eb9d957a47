// A blocking Redis client. Debian 12's hiredis has no TLS, so it only parses the replies here, and the bytes
// go through a Socket.
#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include <boost/asio/executor_work_guard.hpp>

#include "connectors/network/socket.hpp"
#include "connectors/redis/redis_settings.hpp"
#include "weir/status.hpp"

struct redisReader;  // NOLINT(readability-identifier-naming)

namespace weir::net {

/// The connection has been closed, as a server does with one that has been idle for too long.
class RedisDisconnected : public Unavailable {
 public:
  explicit RedisDisconnected(const std::string& message) : Unavailable(message) {}
};

/// An integer reply has its digits as `text`, a nil has an empty `text`, and an array has `parts`.
struct RedisReply {
  std::string text;
  std::vector<RedisReply> parts;
};

using RedisCommand = std::vector<std::string>;

/// Each call throws Unavailable for a fault that may pass, or Refused in the server's own words. The
/// connection must then be discarded.
class RedisConnection {
 public:
  /// Connects and logs in. Once a stop is requested, a call waits for at most `grace`.
  RedisConnection(const RedisSettings& settings, const std::stop_token& stop, Duration grace);

  RedisReply call(const RedisCommand& command);

 private:
  /// Runs the task to its end, and rethrows its exception.
  void await(Task<> task);
  void extend_deadline();
  void connect(const RedisSettings& settings);
  Task<> exchange(std::string request, void*& reply);

  asio::io_context context_{1};
  asio::executor_work_guard<IoExecutor> work_guard_{context_.get_executor()};
  std::shared_ptr<Socket> socket_ = std::make_shared<Socket>(context_.get_executor());
  std::unique_ptr<redisReader, void (*)(redisReader*)> reader_;
  std::string password_;

  std::stop_token stop_;
  Duration grace_;
  std::stop_callback<std::function<void()>> on_stop_;
};

}  // namespace weir::net
