#include "runtime/endpoints/sink_queue.hpp"

#include <algorithm>

#include "runtime/channel/entry_copy.hpp"

namespace weir {

void SinkQueue::attach(std::shared_ptr<Channel> channel) {
  if (channel_) channel_->abandon();
  channel_ = std::move(channel);
  end_reason_ = EndReason::None;
  watermark_ = kNoTime;
}

bool SinkQueue::receive() {
  if (!channel_) return false;
  Channel::Poll poll = channel_->receive();
  if (!poll.batch) {
    watermark_ = poll.watermark;
    end_reason_ = poll.end_reason;
    return false;
  }
  if (const ControlMessage* control_message = poll.batch->control_message()) {
    if (control_message->kind == ControlMessage::Kind::Start) received_ = control_message->position.rows;
    has_checkpoint_ |= control_message->kind == ControlMessage::Kind::Checkpoint;
    channel_->release(std::move(poll.batch));
  } else {
    const std::uint64_t first = std::exchange(received_, received_ + poll.batch->rows()) + 1;
    all_.push_back({std::move(poll.batch), first, /*is_borrowed=*/true});
  }
  return true;
}

bool SinkQueue::receive_copy(const Batch* in_use) {
  const std::size_t before = all_.size();
  if (!receive()) return false;
  if (all_.size() == before) return true;
  Rows taken = std::move(all_.back());
  all_.pop_back();
  const Rows* last = all_.empty() ? nullptr : &all_.back();
  if (last == nullptr || last->is_borrowed || last->batch.get() == in_use || last->batch->is_full() ||
      last->last() + 1 != taken.first) {
    all_.push_back({std::make_unique<Batch>(ChannelSize{}.batch_rows), taken.first, /*is_borrowed=*/false});
  } else {
    bytes_ -= last->batch->bytes();
  }
  Batch& copy = *all_.back().batch;
  for (const InputRow& entry : taken.batch->entries()) add_copy(entry, layout_, copy);
  bytes_ += copy.bytes();
  channel_->release(std::move(taken.batch));
  return true;
}

const SinkQueue::Rows* SinkQueue::rows_after(std::uint64_t after) const {
  const auto found = std::ranges::find_if(all_, [&](const Rows& rows) { return rows.last() > after; });
  return found == all_.end() ? nullptr : &*found;
}

void SinkQueue::pop() {
  Rows& first = all_.front();
  first.is_borrowed ? channel_->release(std::move(first.batch)) : void(bytes_ -= first.batch->bytes());
  all_.pop_front();
}

void SinkQueue::clear() {
  while (!all_.empty()) pop();
}

}  // namespace weir
