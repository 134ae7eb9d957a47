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
  /// `on_news` is called for each message but `own`, and whenever one may have been missed.
  RedisListener(RedisServer server, std::string channel, std::string own_message,
                std::function<void()> on_change);
  ~RedisListener();

  /// Has `on_news` called again soon, as what it led to has failed.
  void remind();

 private:
  void run();
  void listen();

  RedisServer server_;
  std::string channel_;
  std::string own_;
  std::function<void()> on_news_;

  std::mutex mutex_;
  std::condition_variable stopped_;
  bool is_stopped_ = false;
  std::shared_ptr<RedisConnection> connection_;
  std::jthread thread_;
};

}  // namespace weir::net
