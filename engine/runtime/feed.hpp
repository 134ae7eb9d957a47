#pragma once

#include "project/machine.hpp"
#include "runtime/channel.hpp"
#include "schema/row_mapper.hpp"

namespace weir {

/// How the rows of a stream are to arrive at the other end of a channel.
struct FeedTarget {
  plan::StreamId stream;
  RowLayout layout;
  std::vector<std::optional<std::size_t>> sources;
  /// The number of the binding within the channel.
  std::uint32_t binding = 0;
  /// The target's TIME column, for rows that have no time of their own.
  std::optional<Place> time = {};
};

inline FeedTarget whole_stream(const plan::Plan& plan, plan::StreamId stream, std::uint32_t binding = 0) {
  return {stream, RowLayout(plan.schema_of(stream)), same_columns(plan.schema_of(stream).size()), binding};
}

/// Subscribes to a stream for as long as it lives, and copies its rows into a channel.
class Feed final : public RowReceiver {
 public:
  Feed(const Machine& machine, const FeedTarget& target, Channel& channel)
      : machine_(machine),
        stream_(machine.graph().stream(target.stream)),
        mapper_(stream_.layout(), target.layout, target.sources),
        binding_(target.binding),
        time_(target.time),
        channel_(channel) {
    stream_.subscribe(*this);
  }
  ~Feed() override { stream_.unsubscribe(*this); }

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
  StreamPoint& stream_;
  RowMapper mapper_;
  std::uint32_t binding_;
  std::optional<Place> time_;
  Channel& channel_;
};

}  // namespace weir
