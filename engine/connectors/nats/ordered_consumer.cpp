#include "connectors/nats/ordered_consumer.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "base/time/clocks.hpp"

namespace weir::nats {
namespace {

constexpr std::uint64_t kMessagesPerPull = 4096;
constexpr Nanos kPullExpiry = kSecond;
/// Extra time for the server to report that a pull has expired.
constexpr Nanos kPullGrace = kSecond;

template <class Number>
Number within(Number wanted, Number limit) {
  return limit == 0 ? wanted : std::min(wanted, limit);
}

}  // namespace

ConsumerState OrderedConsumer::attach() {
  attachment_.reset();
  Connection& connection = jet_stream_.connection();
  auto attachment = std::make_unique<Attachment>(NatsSubscription(connection), connection.generation());
  ConsumerState& consumer = attachment->consumer;
  if (durable_.empty()) {
    consumer = jet_stream_.add_consumer(stream_, subject_, latest_ + 1);
  } else {
    consumer = jet_stream_.durable_consumer(stream_, subject_, durable_);
    if (consumer.open_pulls != 0)
      throw NatsError(fmt::format(
          "something else reads the consumer {}; each source needs a `consumer` of its own", durable_));
    attachment->has_backlog = true;
    attachment->is_ahead = consumer.last_delivered > jet_stream_.state_of(stream_).last;
    // An earlier reader may have died between storing its offset and acknowledging.
    const std::uint64_t end = consumer.unacknowledged == 0 ? 0 : std::min(latest_, consumer.last_delivered);
    for (std::uint64_t after = consumer.ack_floor; after < end;) {
      const std::optional<Stored> found = jet_stream_.first_after(stream_, subject_, after);
      if (!found || found->sequence > end) break;
      unacknowledged_.insert(after = found->sequence);
    }
  }
  pull(*attachment);
  attachment_ = std::move(attachment);
  return attachment_->consumer;
}

void OrderedConsumer::pull(Attachment& attachment) {
  const ConsumerState& consumer = attachment.consumer;
  attachment.reply_to = attachment.subscription.open() + std::to_string(++attachment.pulls);
  attachment.received = 0;
  attachment.wanted = within(kMessagesPerPull, consumer.max_batch);
  const std::string request =
      fmt::format(R"({{"batch":{},"max_bytes":{},"expires":{}}})", attachment.wanted,
                  within(bytes_per_pull_, consumer.max_bytes), within(kPullExpiry, consumer.max_expiry));
  jet_stream_.connection().publish({fmt::format("{}.{}.{}", kPullSubject, stream_, consumer.name), request},
                                   attachment.reply_to);
  attachment.deadline = steady_time() + kPullExpiry + kPullGrace;
}

bool OrderedConsumer::on_status(Attachment& attachment, const Incoming& status) {
  if (status.subject != attachment.reply_to) return true;
  const bool is_out_of_bytes = status.bytes == "Message Size Exceeds MaxBytes";
  const bool lacks_room = is_out_of_bytes && attachment.received == 0;
  const std::uint64_t limit = attachment.consumer.max_bytes;
  if (status.bytes.starts_with("Exceeded Max") || (lacks_room && limit != 0 && bytes_per_pull_ >= limit))
    throw NatsError("JetStream says: " + printable(status.bytes));
  if (lacks_room) bytes_per_pull_ *= 2;
  attachment.wanted = 0;
  return is_out_of_bytes || status.status == "408";
}

bool OrderedConsumer::receive(Attachment& attachment, Nanos end, std::optional<Incoming>& message) {
  Connection& connection = jet_stream_.connection();
  while (true) {
    if (attachment.wanted == 0) {
      // A server that has restarted may have another stream under the same name.
      if (connection.generation() != attachment.connection) return false;
      pull(attachment);
    }
    message = attachment.subscription.next(std::min(end, attachment.deadline) - steady_time());
    if (!message) {
      connection.check_permitted(kPullSubject);
      return steady_time() < attachment.deadline;
    }
    if (message->status == "503") {
      // Either the consumer is gone, or libnats has dropped an empty stored message that has this status.
      const std::optional<Stored> found = jet_stream_.first_after(stream_, subject_, latest_);
      if (!found || !found->bytes.empty() || found->headers.find("503") == std::string::npos) return false;
      message = {.subject = subject_,
                 .bytes = {},
                 .sequence = found->sequence,
                 .delivery = attachment.consumer.deliveries + 1,
                 .time = found->time};
    } else if (!message->status.empty()) {
      if (!on_status(attachment, *message)) return false;
      continue;
    }
    if (message->delivery != ++attachment.consumer.deliveries) return false;
    ++attachment.received;
    --attachment.wanted;
    attachment.deadline = steady_time() + kPullExpiry + kPullGrace;
    if (message->sequence > latest_) return true;
    // This is a redelivery, or a lagging replica has started the consumer at its own last message.
    if (!durable_.empty()) unacknowledged_.insert(message->sequence);
  }
}

std::optional<Incoming> OrderedConsumer::next(Nanos timeout) {
  const Nanos end = steady_time() + timeout;
  if (!attachment_) attach();
  // Unless the attachment is put back below, the next call attaches anew.
  std::unique_ptr<Attachment> attachment = std::move(attachment_);
  std::optional<Incoming> message;
  if (attachment->has_backlog) {
    const std::uint64_t last = attachment->consumer.last_delivered;
    std::optional<Stored> found =
        latest_ < last ? jet_stream_.first_after(stream_, subject_, latest_) : std::nullopt;
    attachment->has_backlog = found && found->sequence <= last;
    if (attachment->has_backlog) {
      message = {.subject = subject_,
                 .bytes = std::move(found->bytes),
                 .sequence = found->sequence,
                 .time = found->time,
                 .pending = 1};
    } else if (attachment->is_ahead) {
      jet_stream_.delete_consumer(stream_, durable_);
      unacknowledged_.clear();
      return std::nullopt;
    }
  }
  if (!attachment->has_backlog && !receive(*attachment, end, message)) return std::nullopt;
  attachment_ = std::move(attachment);
  if (!message) return std::nullopt;
  latest_ = message->sequence;
  if (!durable_.empty()) unacknowledged_.insert(latest_);
  return message;
}

void OrderedConsumer::acknowledge(std::uint64_t last) {
  const auto end = unacknowledged_.upper_bound(last);
  jet_stream_.acknowledge(stream_, durable_, std::vector(unacknowledged_.begin(), end));
  unacknowledged_.erase(unacknowledged_.begin(), end);
}

}  // namespace weir::nats
