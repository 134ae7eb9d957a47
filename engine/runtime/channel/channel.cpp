#include "runtime/channel/channel.hpp"

#include "base/assert.hpp"
#include "base/memory/give_back.hpp"
#include "base/time/clocks.hpp"
#include "runtime/channel/batch_queue.hpp"

namespace weir {

Channel::Channel(const ChannelSize& size, std::shared_ptr<Waker> producer, std::shared_ptr<Waker> consumer)
    : ChannelBase(size.batches, std::move(producer), std::move(consumer)),
      batch_rows_(size.batch_rows),
      filled_(std::make_unique<BatchQueue<Batch>>()),
      spare_(std::make_unique<BatchQueue<Batch>>()),
      filling_(std::make_unique<Batch>(batch_rows_)) {}

Channel::~Channel() = default;

void Channel::Amount::add(const Batch& batch) {
  rows.store(rows + batch.entries().size(), std::memory_order_release);
  bytes.store(bytes + batch.bytes(), std::memory_order_release);
}

std::unique_ptr<Batch> Channel::empty_batch() {
  WEIR_DEBUG_ASSERT(reused_ <= released_, "a producer reuses only the batches that were released");
  if (reused_ == released_) return std::make_unique<Batch>(batch_rows_);
  ++reused_;
  std::unique_ptr<Batch> batch = spare_->take();
  batch->clear();
  return batch;
}

void Channel::set_aside() {
  if (filling_->entries().empty()) return;
  if (is_abandoned()) return filling_->clear();
  if (!next_) next_ = empty_batch();
  filling_->sent_at = wall_time();
  queued_amount_.add(*filling_);
  const std::array<const void*, 3> memory{filling_.get(), filling_->entries().data(),
                                          filling_->entries().front().row};
  filled_->put(std::exchange(filling_, std::move(next_)));
  for (std::size_t i = 0; i < memory.size(); ++i)
    latest_memory_[i].store(memory[i], std::memory_order_relaxed);
  ++queued_;
}

bool Channel::publish_queued() {
  set_aside();
  if (sent_.load(std::memory_order_relaxed) == queued_) return false;
  sent_.store(queued_, std::memory_order_release);
  return true;
}

void Channel::wake_consumer() {
  // `wake` starts with a plain load, which must not be reordered before the stores that publish the batch or
  // watermark.
  std::atomic_thread_fence(std::memory_order_seq_cst);
  consumer().wake();
  if (!next_ && reused_ != released_) next_ = empty_batch();
}

void Channel::send() {
  if (publish_queued()) wake_consumer();
}

void Channel::announce(const ControlMessage& control_message, std::uint32_t binding) {
  set_aside();
  filling_->add_control_message(control_message, binding);
  send();
}

void Channel::send_watermark(Nanos clock) {
  if (!publish_queued() && watermark_.load(std::memory_order_relaxed) == clock) return;
  watermark_.store(clock, std::memory_order_release);
  wake_consumer();
}

void Channel::close(EndReason end_reason) {
  send();
  end_reason_ = end_reason;
  consumer().wake();
}

void Channel::abort() {
  end_reason_ = EndReason::Failed;
  consumer().wake();
}

void Channel::go_live() {
  if (first_live_ <= sent_) return;
  send();
  first_live_ = sent_.load();
  consumer().wake();
}

void Channel::shed_batches() {
  first_kept_ = queued_;
  for (; reused_ != released_; ++reused_) spare_->take()->release();
}

Channel::Poll Channel::receive() {
  // Read in the reverse of the order of writing, so that neither the end nor the watermark can overtake
  // queued rows.
  const EndReason end_reason = end_reason_;
  const Nanos watermark = watermark_;
  WEIR_DEBUG_ASSERT(received_ <= sent_, "a consumer receives only the batches that were sent");
  if (received_ == sent_) return {nullptr, watermark, end_reason, received_ >= first_live_};
  for (const auto& memory : latest_memory_) __builtin_prefetch(memory.load(std::memory_order_relaxed));
  return {.batch = filled_->take(), .is_live = received_++ >= first_live_};
}

void Channel::release(std::unique_ptr<Batch> batch) {
  WEIR_ASSERT(batch && released_ < received_, "a consumer releases each batch that it has received once");
  released_amount_.add(*batch);
  const std::uint64_t first_kept = first_kept_;
  if (released_ < first_kept) batch->release();
  if (released_ + 1 == first_kept) trim_malloc();
  spare_->put(std::move(batch));
  ++released_;
  producer().wake();
}

}  // namespace weir
