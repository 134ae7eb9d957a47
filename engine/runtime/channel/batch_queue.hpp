#pragma once

#include <memory>
#include <new>

#include <concurrentqueue/concurrentqueue.h>

#include "base/assert.hpp"

namespace weir {

/// One direction of a channel. The queue keeps order only within a token, and has no bound of its own.
template <class Item>
class BatchQueue {
 public:
  void put(std::unique_ptr<Item> item) {
    if (!queue_.enqueue(token_, std::move(item))) throw std::bad_alloc();
  }

  /// Only once the channel's counters show that an item is there.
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
