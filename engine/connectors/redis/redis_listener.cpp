#include "connectors/redis/redis_listener.hpp"

#include "runtime/thread.hpp"

namespace weir::net {
namespace {

constexpr std::chrono::milliseconds kResubscribeDelay{250};

}  // namespace

RedisListener::RedisListener(RedisServer server, std::string channel, std::string own_message,
                             std::function<void()> on_change)
    : server_(std::move(server)),
      channel_(std::move(channel)),
      own_message_(std::move(own_message)),
      on_change_(std::move(on_change)),
      thread_(start_thread([this] { run(); })) {}

RedisListener::~RedisListener() {
  const std::scoped_lock lock(mutex_);
  is_stopped_ = true;
  if (connection_) connection_->interrupt();
  stopped_.notify_one();
}

void RedisListener::notify_again() {
  const std::scoped_lock lock(mutex_);
  if (connection_) connection_->interrupt();
}

void RedisListener::listen() {
  const auto connection = std::make_shared<RedisConnection>(server_);
  {
    const std::scoped_lock lock(mutex_);
    if (is_stopped_) return;
    connection_ = connection;
  }
  connection->command({"SUBSCRIBE", channel_});
  for (on_change_();;) {
    const RedisReply message = connection->next_message();
    if (message.parts.empty() || message.parts.back().text != own_message_) on_change_();
  }
}

void RedisListener::run() {
  name_this_thread("redis");
  while (true) {
    try {
      listen();
    } catch (const std::exception&) {
      // The callback leads to a poll, which reports the error.
      on_change_();
    }
    std::unique_lock lock(mutex_);
    connection_ = nullptr;
    if (stopped_.wait_for(lock, kResubscribeDelay, [this] { return is_stopped_; })) return;
  }
}

}  // namespace weir::net
