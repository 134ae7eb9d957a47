#include "connectors/nats/connection_closer.hpp"

namespace weir::nats {

ConnectionCounts counts_of(natsConnection* connection) {
  natsStatistics* statistics = nullptr;
  ConnectionCounts counts;
  natsStatistics_Create(&statistics);
  natsConnection_GetStats(connection, statistics);
  natsStatistics_GetCounts(statistics, &counts.messages, nullptr, nullptr, nullptr, &counts.reconnects);
  natsStatistics_Destroy(statistics);
  return counts;
}

void ConnectionCloser::end(natsConnection* connection, natsSubscription* subscription) {
  natsSubscription_Unsubscribe(subscription);
  const std::scoped_lock lock(*mutex_);
  ended_.push_back({subscription, counts_of(connection).messages});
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
