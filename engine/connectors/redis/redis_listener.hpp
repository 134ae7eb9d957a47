// Watches a shared table in Redis for other writers' changes, and its server for faults.
#pragma once

#include <atomic>
#include <functional>
#include <thread>

#include "base/health/health.hpp"
#include "connectors/redis/redis_table.hpp"

namespace weir::net {

/// Waits on the table's feed, with a thread and a connection of its own. It also checks the server and the
/// table every second, so the Health is true while the project is idle. Thread-safe.
class RedisListener {
 public:
  /// `on_changes` is called whenever the link may have something to poll. The spec must outlive the listener.
  RedisListener(const RedisTableSpec& spec, std::shared_ptr<Health> health, std::function<void()> on_changes);

  /// Says whether the link's last attempt has failed. If so, the listener leaves it to the link to report
  /// that the store works again, and keeps asking it to poll.
  void set_link_failing(bool is_failing) { is_link_failing_ = is_failing; }
  /// Whether the server refuses the listener now.
  bool is_refused() const { return is_refused_; }

 private:
  void run(const std::stop_token& stop);
  void check(RedisTable& table);
  void wait(RedisTable& table, const std::stop_token& stop);

  const RedisTableSpec& spec_;
  std::shared_ptr<Health> health_;
  std::function<void()> on_changes_;
  std::atomic<bool> is_link_failing_ = false;
  std::atomic<bool> is_refused_ = false;

  /// The last commit that the thread has heard of. It is empty at the start, and after a fault.
  std::optional<FeedPosition> heard_;
  Nanos checked_at_ = 0;
  std::jthread thread_;
};

}  // namespace weir::net
