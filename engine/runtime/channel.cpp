#include "runtime/channel.hpp"

#include "runtime/lane.hpp"
#include "runtime/wall_clock.hpp"

namespace weir {

Channel::Channel(const ChannelSize& size, std::shared_ptr<Bell> producer, std::shared_ptr<Bell> consumer)
    : Conduit(size.batches, std::move(producer), std::move(consumer)),
      batch_rows_(size.batch_rows),
      filled_(std::make_unique<Lane<Batch>>()),
      spare_(std::make_unique<Lane<Batch>>()),
      filling_(std::make_unique<Batch>(batch_rows_)) {}

Channel::~Channel() = default;

void Channel::set_aside() {
  if (filling_->entries().empty()) return;
  if (is_abandoned()) return filling_->clear();
  const bool has_spare = reused_ < released_;
  std::unique_ptr<Batch> next = has_spare ? spare_->take() : std::make_unique<Batch>(batch_rows_);
  reused_ += has_spare ? 1 : 0;
  next->clear();
  filling_->sent_at = wall_time();
  waiting_rows_ += filling_->entries().size();
  waiting_bytes_ += filling_->bytes();
  filled_->put(std::exchange(filling_, std::move(next)));
  ++queued_;
}

void Channel::send() {
  set_aside();
  if (sent_.load(std::memory_order_relaxed) == queued_) return;
  sent_ = queued_;
  consumer().ring();
}

void Channel::announce(const Notice& notice, std::uint32_t binding) {
  set_aside();
  filling_->add_notice(notice, binding);
  send();
}

void Channel::promise(Nanos clock) {
  send();
  if (promise_.exchange(clock) != clock) consumer().ring();
}

void Channel::close(Ending ending) {
  send();
  ending_ = ending;
  consumer().ring();
}

void Channel::break_off() {
  ending_ = Ending::Broken;
  consumer().ring();
}

void Channel::go_live() {
  if (first_live_ <= sent_) return;
  send();
  first_live_ = sent_.load();
  consumer().ring();
}

Channel::News Channel::receive() {
  // In the reverse of the order of writing, so that neither can speak for rows that are still queued.
  const Ending ending = ending_;
  const Nanos promise = promise_;
  if (received_ == sent_) return {nullptr, promise, ending, received_ >= first_live_};
  return {.batch = filled_->take(), .is_live = received_++ >= first_live_};
}

void Channel::release(std::unique_ptr<Batch> batch) {
  waiting_rows_ -= batch->entries().size();
  waiting_bytes_ -= batch->bytes();
  spare_->put(std::move(batch));
  ++released_;
  producer().ring();
}

}  // namespace weir
