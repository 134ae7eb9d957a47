#include "journal/chunk_queue.hpp"

#include <weir/error.hpp>

namespace weir::journal {

void ChunkQueue::push(std::string chunk) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return bytes_ < capacity_ || state_ == State::Cancelled; });
  if (state_ == State::Cancelled) return;
  bytes_ += chunk.capacity();
  chunks_.push_back(std::move(chunk));
  changed_.notify_all();
}

void ChunkQueue::finish() {
  const std::scoped_lock lock(mutex_);
  if (state_ == State::Open) state_ = State::Finished;
  changed_.notify_all();
}

std::optional<std::string> ChunkQueue::pop() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return !chunks_.empty() || state_ != State::Open; });
  if (state_ == State::Cancelled) throw Error("the state could not be saved");
  if (chunks_.empty()) return std::nullopt;
  std::string chunk = std::move(chunks_.front());
  chunks_.pop_front();
  bytes_ -= chunk.capacity();
  changed_.notify_all();
  return chunk;
}

void ChunkQueue::cancel() {
  const std::scoped_lock lock(mutex_);
  state_ = State::Cancelled;
  chunks_.clear();
  changed_.notify_all();
}

}  // namespace weir::journal
