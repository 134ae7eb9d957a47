#pragma once

#include "project/machine.hpp"
#include "runtime/channel.hpp"
#include "schema/row_mapper.hpp"

namespace weir {

/// How the rows of a stream are to arrive at the other end of a channel.
struct FeedTarget {
  RowLayout layout;
  std::vector<std::optional<std::size_t>> sources;
  /// The number of the binding within the channel.
  std::uint32_t binding = 0;
  /// The target's TIME column, for rows that have no time of their own.
  std::optional<Place> time = {};
};

/// Subscribes to a stream, and copies its rows into a channel.
class Feed final : public RowReceiver {
 public:
  Feed(const Machine& machine, plan::StreamId stream, const FeedTarget& target, Channel& channel)
      : machine_(machine),
        mapper_(machine.graph().stream(stream).layout(), target.layout, target.sources),
        binding_(target.binding),
        time_(target.time),
        channel_(channel) {
    machine.graph().stream(stream).subscribe(*this);
  }

  void receive(const std::byte* row) override {
    Batch& batch = channel_.filling();
    Batch::Entry entry{mapper_.map(row, batch.arena()), machine_.now(), machine_.claimed_time(), binding_};
    if (entry.time == kNoTime && time_ && !time_->is_null(entry.row))
      entry.time = entry.claimed_time = time_->load<Nanos>(entry.row);
    batch.add(entry);
    if (batch.is_full()) channel_.send();
  }

 private:
  const Machine& machine_;
  RowMapper mapper_;
  std::uint32_t binding_;
  std::optional<Place> time_;
  Channel& channel_;
};

}  // namespace weir
