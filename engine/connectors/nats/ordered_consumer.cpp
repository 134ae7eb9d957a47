#include "connectors/nats/ordered_consumer.hpp"

#include <fmt/core.h>

#include "connectors/nats/retrier.hpp"

namespace weir::nats {
namespace {

constexpr std::uint64_t kMessagesPerPull = 4096;
constexpr Nanos kPullExpiry = kSecond;
/// Extra time for the server to report that a pull has expired.
constexpr Nanos kPullGrace = kSecond;

}  // namespace

void OrderedConsumer::pull(Consumer& consumer) {
  Connection& connection = jet_stream_.connection();
  const std::string request = fmt::format(R"({{"batch":{},"max_bytes":{},"expires":{}}})", kMessagesPerPull,
                                          2 * connection.max_message_size(), kPullExpiry);
  connection.publish({fmt::format("$JS.API.CONSUMER.MSG.NEXT.{}.{}", stream_, consumer.name), request},
                     consumer.subscription.open() + "rows");
  consumer.wanted = kMessagesPerPull;
  consumer.deadline = steady_time() + kPullExpiry + kPullGrace;
}

std::optional<Incoming> OrderedConsumer::next(Nanos timeout) {
  const Nanos end = steady_time() + timeout;
  // Unless the consumer is put back below, the next call creates a new one.
  std::unique_ptr<Consumer> consumer = std::move(consumer_);
  if (!consumer)
    consumer = std::make_unique<Consumer>(NatsSubscription(jet_stream_.connection()),
                                          jet_stream_.add_consumer(stream_, subject_, latest_ + 1));
  while (true) {
    if (consumer->wanted == 0) pull(*consumer);
    std::optional<Incoming> message =
        consumer->subscription.next(std::min(end, consumer->deadline) - steady_time());
    if (!message) {
      if (steady_time() < consumer->deadline) consumer_ = std::move(consumer);
      return std::nullopt;
    }
    // The pull has run out of time, or of bytes.
    if (message->status == "408" || message->status == "409") {
      consumer->wanted = 0;
      continue;
    }
    if (message->delivery != ++consumer->delivered) return std::nullopt;
    --consumer->wanted;
    consumer->deadline = steady_time() + kPullExpiry + kPullGrace;
    // A lagging replica starts the consumer at its own last message, and so may repeat messages.
    if (message->sequence <= latest_) continue;
    latest_ = message->sequence;
    consumer_ = std::move(consumer);
    return message;
  }
}

}  // namespace weir::nats
