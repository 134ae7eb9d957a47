#include "connectors/nats/connection_closer.hpp"

namespace weir::nats {
namespace {

std::uint64_t messages_begun(natsConnection* connection) {
  natsStatistics* statistics = nullptr;
  std::uint64_t messages = 0;
  natsStatistics_Create(&statistics);
  natsConnection_GetStats(connection, statistics);
  natsStatistics_GetCounts(statistics, &messages, nullptr, nullptr, nullptr, nullptr);
  natsStatistics_Destroy(statistics);
  return messages;
}

}  // namespace

void ConnectionCloser::end(natsConnection* connection, natsSubscription* subscription) {
  natsSubscription_Unsubscribe(subscription);
  const std::scoped_lock lock(*mutex_);
  ended_.push_back({subscription, messages_begun(connection)});
  for (; ended_.front().messages < ended_.back().messages; ended_.pop_front())
    natsSubscription_Destroy(ended_.front().subscription);
}

void ConnectionCloser::operator()(natsConnection* connection) {
  constexpr std::int64_t kFlushTimeoutInMilliseconds = 250;
  // The library's reader thread handles the reply to a flush, so it has then finished all earlier messages.
  if (!ended_.empty() && natsConnection_Status(connection) == NATS_CONN_STATUS_CONNECTED)
    natsConnection_FlushTimeout(connection, kFlushTimeoutInMilliseconds);
  for (const Ended& ended : ended_) natsSubscription_Destroy(ended.subscription);
  natsConnection_Destroy(connection);
}

}  // namespace weir::nats
