// Detects other writers' changes to a shared table, through Redis pub/sub.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "connectors/redis/redis_connection.hpp"

namespace weir::net {

/// Subscribes to one channel of Redis, on a thread of its own, and connects again when it must.
class RedisListener {
 public:
  /// `on_change` is called for each message other than `own_message`, and whenever one may have been missed.
  RedisListener(RedisServer server, std::string channel, std::string own_message,
                std::function<void()> on_change);
  ~RedisListener();

  /// Forces a reconnection, so that `on_change` is called again soon. Call it when a poll has failed.
  void notify_again();

 private:
  void run();
  void listen();

  RedisServer server_;
  std::string channel_;
  std::string own_message_;
  std::function<void()> on_change_;

  std::mutex mutex_;
  std::condition_variable stopped_;
  bool is_stopped_ = false;
  std::shared_ptr<RedisConnection> connection_;
  std::jthread thread_;
};

}  // namespace weir::net
