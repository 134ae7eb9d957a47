#include "connectors/redis/redis_listener.hpp"

#include <algorithm>

#include "base/health/retry.hpp"
#include "runtime/thread.hpp"

namespace weir::net {
namespace {

constexpr Nanos kRedisCheckInterval = kSecond;
constexpr Nanos kWriteBurstPause = kMillisecond;

}  // namespace

RedisListener::RedisListener(const RedisTableSpec& spec, std::shared_ptr<Health> health,
                             std::function<void()> on_changes)
    : spec_(spec),
      health_(std::move(health)),
      on_changes_(std::move(on_changes)),
      thread_(start_thread([this](const std::stop_token& stop) { run(stop); })) {}

// A loss adds no entry to the feed, and may set its numbers back, so only the head shows it.
void RedisListener::check(RedisTable& table) {
  table.check_server();
  const FeedPosition head = table.head().head;
  checked_at_ = steady_time();
  is_refused_ = false;
  const bool is_link_failing = is_link_failing_;
  if (!is_link_failing) {
    health_->report_running();
    health_->report_progress();
  }
  if (is_link_failing || !heard_ || heard_->stamp != head.stamp) on_changes_();
  heard_ = head;
}

void RedisListener::wait(RedisTable& table, const std::stop_token& stop) {
  const Nanos start = steady_time();
  const std::vector<FeedEntry> entries = table.wait_for_changes(heard_->commit);
  if (entries.empty()) return;
  heard_->commit = entries.back().version;
  heard_->stamp = entries.back().stamp;
  if (!heard_->stamp.starts_with(spec_.writer_id)) return on_changes_();
  // The link's own writes bring it all the changes before them. During a burst of those, a read for each one
  // would only take Redis's time from the writes.
  if (steady_time() - start < kWriteBurstPause) pause_for(kWriteBurstPause, stop);
}

void RedisListener::run(const std::stop_token& stop) {
  name_this_thread("redis");
  RedisTable table(spec_, stop, Duration::zero());
  Backoff backoff(kRedisCheckInterval);
  while (!stop.stop_requested()) {
    {
      const Health::Call call(*health_);
      try {
        if (!heard_ || steady_time() - checked_at_ >= kRedisCheckInterval) {
          check(table);
        } else {
          wait(table, stop);
          backoff.reset();
        }
        continue;
      } catch (const Unavailable& error) {
        is_refused_ = error.is_lasting();
        if (!stop.stop_requested()) health_->report_retry(error);
      } catch (const std::exception& error) {
        health_->report_retry(Unavailable(error.what()));
      }
    }
    heard_.reset();
    pause_for(backoff.next_pause(), stop);
  }
}

}  // namespace weir::net
