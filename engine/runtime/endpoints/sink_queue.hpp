// Takes a sink's rows from its channel, numbers them, and holds them until its driver is done with them.
#pragma once

#include <deque>

#include "runtime/channel/channel.hpp"
#include "schema/row_layout.hpp"

namespace weir {

/// How much may wait in memory for a sink that is down, if no journal can give it the rows later.
constexpr std::size_t kMaxBacklogBytes = std::size_t{32} << 20U;

class SinkQueue {
 public:
  /// Rows with consecutive numbers.
  struct Rows {
    std::unique_ptr<Batch> batch;
    std::uint64_t first;
    /// If false, the batch is a copy that need not go back to the channel.
    bool is_borrowed;

    std::uint64_t last() const { return first + batch->rows() - 1; }
  };

  explicit SinkQueue(RowLayout layout) : layout_(std::move(layout)) {}

  /// Says that the next row from a channel has the number `after` + 1.
  void start_after(std::uint64_t after) { received_ = after; }
  /// Reads this channel from now on, or none if it is null, and abandons any earlier one. No batch of that
  /// one may still be borrowed.
  void attach(std::shared_ptr<Channel> channel);
  Channel* channel() const { return channel_.get(); }

  /// Takes one batch or control message from the channel. Returns false if there is none.
  bool receive();
  /// Like `receive`, but copies the rows, so that they take no room in the channel. It does not add to the
  /// batch `in_use`, which another thread may be reading.
  bool receive_copy(const Batch* in_use = nullptr);

  /// The number of the last row that has left the channel.
  std::uint64_t received() const { return received_; }
  // These are as of the last time that the channel was empty.
  EndReason end_reason() const { return end_reason_; }
  Nanos watermark() const { return watermark_; }
  /// Whether the project has taken a checkpoint since the last call.
  bool take_checkpoint() { return std::exchange(has_checkpoint_, false); }

  bool empty() const { return all_.empty(); }
  const Rows& front() const { return all_.front(); }
  /// The first rows that go past the number `after`, or null.
  const Rows* rows_after(std::uint64_t after) const;
  /// The memory that the copies use.
  std::size_t bytes() const { return bytes_; }
  void pop();
  void clear();

 private:
  RowLayout layout_;
  std::shared_ptr<Channel> channel_;
  std::deque<Rows> all_;
  std::size_t bytes_ = 0;
  std::uint64_t received_ = 0;
  EndReason end_reason_ = EndReason::None;
  Nanos watermark_ = kNoTime;
  bool has_checkpoint_ = false;
};

}  // namespace weir
