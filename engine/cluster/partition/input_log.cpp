#include "cluster/partition/input_log.hpp"

#include <fmt/core.h>

#include "base/time/clocks.hpp"

namespace weir::cluster {

InputLog::InputLog(const PartitionedProject& project, std::size_t partition, std::uint64_t position,
                   nats::JetStream& jet_stream, Retrier& retrier)
    : project_(project),
      stream_(project.input_stream()),
      subject_(project.input_subject(std::to_string(partition))),
      jet_stream_(jet_stream),
      retrier_(retrier),
      consumer_(jet_stream, stream_, subject_, position),
      position_(position) {
  for (plan::InputId input = 0; input < project.plan().inputs.size(); ++input)
    has_broadcast_ |= project.is_broadcast(input);
}

std::uint64_t InputLog::check_not_trimmed() {
  const nats::StreamState state = retrier_([&] { return jet_stream_.state_of(stream_); });
  next_check_ = steady_time() + kSecond;
  if (skips_trimmed_ || state.first <= position_ + 1) return state.last;
  throw Error(fmt::format(
      "the stream {} has been trimmed up to message {}, and the partition has read only up to {}, so "
      "rows may be missing; restore the stream, or start anew under another cluster name",
      stream_, state.first - 1, position_));
}

// A JetStream consumer skips trimmed messages without saying so. That can happen only to a reader that lags
// or has been away, so the check is made then, and otherwise once a second.
void InputLog::fetch(Nanos timeout) {
  constexpr std::size_t kMaxBytes = std::size_t{4} << 20U;
  const bool was_behind = pending_ != 0;
  for (std::size_t bytes = 0; bytes < kMaxBytes; timeout = 0) {
    std::optional<nats::Incoming> message = retrier_([&] { return consumer_.next(timeout); });
    if (!message) break;
    bytes += message->bytes.size();
    pending_ = message->pending;
    fetched_.push_back(std::move(*message));
  }
  if (!fetched_.empty() && (was_behind || pending_ != 0 || steady_time() >= next_check_)) check_not_trimmed();
}

std::optional<nats::Stored> InputLog::broadcast_before(std::uint64_t sequence) {
  if (!has_broadcast_ || sequence <= std::max(position_, clear_until_) + 1) return std::nullopt;
  auto found = retrier_(
      [&] { return jet_stream_.first_after(stream_, project_.input_subject(kAllPartitions), position_); });
  clear_until_ = found ? found->sequence - 1 : fetched_.empty() ? sequence - 1 : fetched_.back().sequence;
  return found && found->sequence < sequence ? found : std::nullopt;
}

// Advances the position past other partitions' messages, so that a quiet partition does not mistake their
// trimming for a loss.
void InputLog::skip_other_partitions() {
  const std::uint64_t last = check_not_trimmed();
  if (last > position_ && retrier_([&] { return jet_stream_.first_after(stream_, subject_, position_); }))
    return;
  // A broadcast's sender has died before it could send this partition the follow-up message, so send one.
  if (broadcast_before(last + 1)) return tick({wall_time()});
  position_ = std::max(position_, last);
  has_reached_end_ = true;
  pending_ = 0;
}

std::optional<nats::Stored> InputLog::next(Nanos timeout) {
  if (fetched_.empty()) fetch(timeout);
  if (fetched_.empty()) {
    if (timeout != 0 && steady_time() >= next_check_) skip_other_partitions();
    return std::nullopt;
  }
  latest_time_ = fetched_.front().time;
  std::optional<nats::Stored> message = broadcast_before(fetched_.front().sequence);
  if (!message) {
    message = {fetched_.front().sequence, std::move(fetched_.front().bytes)};
    fetched_.pop_front();
  }
  position_ = message->sequence;
  has_reached_end_ |= lag() == 0;
  return message;
}

void InputLog::tick(const InputHeader& header) {
  const std::string bytes = header.encoded();
  retrier_([&] { jet_stream_.publish({subject_, bytes}); });
}

}  // namespace weir::cluster
