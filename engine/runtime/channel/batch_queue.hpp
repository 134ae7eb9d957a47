// The lock-free queue inside a channel. A channel has one for filled batches, and one to return used ones.
#pragma once

#include <memory>
#include <new>

#include <concurrentqueue/concurrentqueue.h>

#include "base/assert.hpp"

namespace weir {

/// The queue is unbounded. It uses a single producer token, as moodycamel keeps order only within a token.
template <class Item>
class BatchQueue {
 public:
  void put(std::unique_ptr<Item> item) {
    if (!queue_.enqueue(token_, std::move(item))) throw std::bad_alloc();
  }

  /// Call this only once the channel's counters show that an item is there.
  std::unique_ptr<Item> take() {
    std::unique_ptr<Item> item;
    queue_.try_dequeue_from_producer(token_, item);
    WEIR_ASSERT(item, "a channel's counters never run ahead of its queue");
    return item;
  }

 private:
  moodycamel::ConcurrentQueue<std::unique_ptr<Item>> queue_;
  moodycamel::ProducerToken token_{queue_};
};

}  // namespace weir
