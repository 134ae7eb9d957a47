// Describes a channel that a worker fills.
#pragma once

#include <functional>

#include "runtime/channel/channel_writer.hpp"

namespace weir {

/// A channel, with what the worker that fills it needs to know.
struct OutputChannel {
  enum class Reader {
    Other,
    /// A resumable sink, which receives Checkpoint messages.
    Sink,
    /// A client, whose channel is closed if a deploy changes the type of one of its columns, or a table that
    /// it follows.
    Client,
  };

  std::shared_ptr<Channel> channel;
  /// Each target that has `after` begins with a Start message.
  std::vector<ChannelTarget> targets;
  bool carries_clock = false;
  Reader reader = Reader::Other;
  /// If set, the channel applies no backpressure. Once it holds more than this many bytes, `on_overflow` is
  /// called and the channel is closed.
  std::optional<std::size_t> max_bytes = {};
  std::function<void()> on_overflow = {};
  /// Identifies a reader that may be away for long, such as a live sink. It catches up apart from the others.
  const void* live_reader = nullptr;
};

/// Sends a Start message for each target that has `after`.
inline void announce_start(const OutputChannel& output, std::uint64_t run) {
  for (const ChannelTarget& target : output.targets) {
    if (target.after)
      output.channel->announce({ControlMessage::Kind::Start, {run, *target.after}}, target.binding);
  }
}

}  // namespace weir
