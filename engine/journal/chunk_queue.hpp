// Carries a checkpoint from the worker that encodes it to the thread that writes it.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <string>

namespace weir::journal {

/// A bounded queue of bytes between two threads. The producer blocks only while the queue is full.
class ChunkQueue {
 public:
  explicit ChunkQueue(std::size_t capacity) : capacity_(capacity) {}

  // For the producer.
  /// Drops the chunk if the queue is cancelled.
  void push(std::string chunk);
  void finish();

  /// For the consumer. Returns nothing after the last chunk, and throws an Error if the queue is cancelled.
  std::optional<std::string> pop();

  /// Called by either side when it fails, to release the other side.
  void cancel();

 private:
  enum class State { Open, Finished, Cancelled };

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::string> chunks_;
  std::size_t bytes_ = 0;
  std::size_t capacity_;
  State state_ = State::Open;
};

}  // namespace weir::journal
