// The common base of Channel and PushChannel.
#pragma once

#include "runtime/channel/waker.hpp"

namespace weir {

template <class Item>
class BatchQueue;

/// Holds the wakers of the producer and the consumer, and the capacity that bounds the data between them.
class ChannelBase {
 public:
  ChannelBase(const ChannelBase&) = delete;
  ChannelBase& operator=(const ChannelBase&) = delete;

  /// For the consumer. From now on the channel is never full, and whatever is sent is dropped.
  void abandon() {
    is_abandoned_ = true;
    producer_->wake();
  }

  // For any thread.

  bool is_abandoned() const { return is_abandoned_; }
  void double_capacity() {
    capacity_ += capacity_.load();
    producer_->wake();
  }
  Waker& producer() const { return *producer_; }
  Waker& consumer() const { return *consumer_; }

 protected:
  ChannelBase(std::uint64_t capacity, std::shared_ptr<Waker> producer, std::shared_ptr<Waker> consumer)
      : producer_(std::move(producer)), consumer_(std::move(consumer)), capacity_(capacity) {}
  ~ChannelBase() = default;

  bool is_full_with(std::uint64_t held) const { return held >= capacity_ && !is_abandoned_; }

 private:
  std::shared_ptr<Waker> producer_;
  std::shared_ptr<Waker> consumer_;
  std::atomic<std::uint64_t> capacity_;
  std::atomic<bool> is_abandoned_ = false;
};

}  // namespace weir
