#include "runtime/channel.hpp"

#include <new>

#include <concurrentqueue/concurrentqueue.h>

namespace weir {

/// One direction of a channel. The queue keeps order only within a token, and has no bound of its own.
class Channel::Lane {
 public:
  void put(std::unique_ptr<Batch> batch) {
    if (!queue_.enqueue(token_, std::move(batch))) throw std::bad_alloc();
  }

  /// Only once the channel's counters show that a batch is there.
  std::unique_ptr<Batch> take() {
    std::unique_ptr<Batch> batch;
    queue_.try_dequeue_from_producer(token_, batch);
    return batch;
  }

 private:
  moodycamel::ConcurrentQueue<std::unique_ptr<Batch>> queue_;
  moodycamel::ProducerToken token_{queue_};
};

Channel::Channel(const ChannelSize& size, Bell& producer, Bell& consumer)
    : batch_rows_(size.batch_rows),
      producer_(producer),
      consumer_(consumer),
      filled_(std::make_unique<Lane>()),
      spare_(std::make_unique<Lane>()),
      capacity_(size.batches),
      filling_(std::make_unique<Batch>(batch_rows_)) {}

Channel::~Channel() = default;

void Channel::send() {
  if (filling_->entries().empty()) return;
  if (is_abandoned_) return filling_->clear();
  const bool has_spare = reused_ < released_;
  std::unique_ptr<Batch> next = has_spare ? spare_->take() : std::make_unique<Batch>(batch_rows_);
  reused_ += has_spare ? 1 : 0;
  next->clear();
  filled_->put(std::exchange(filling_, std::move(next)));
  ++sent_;
  consumer_.ring();
}

void Channel::promise(Nanos clock) {
  send();
  if (promise_.exchange(clock) != clock) consumer_.ring();
}

void Channel::close(Ending ending) {
  send();
  ending_ = ending;
  consumer_.ring();
}

Channel::News Channel::receive() {
  // In the reverse of the order of writing, so that neither can speak for rows that are still queued.
  const Ending ending = ending_;
  const Nanos promise = promise_;
  if (received_ == sent_) return {nullptr, promise, ending};
  ++received_;
  return {filled_->take()};
}

void Channel::release(std::unique_ptr<Batch> batch) {
  spare_->put(std::move(batch));
  ++released_;
  producer_.ring();
}

void Channel::abandon() {
  is_abandoned_ = true;
  producer_.ring();
}

void Channel::double_capacity() {
  capacity_ += capacity_.load();
  producer_.ring();
}

}  // namespace weir
