#include "runtime/endpoints/source_driver.hpp"

namespace weir {

SourceDriver::SourceDriver(std::shared_ptr<Source> source, RowBatch rows, Offsets offsets,
                           std::shared_ptr<Health> health)
    : ConnectorDriver(source, std::move(health), Backoff()),
      source_(std::move(source)),
      can_resume_(source_->id().has_value()),
      rows_(std::move(rows)),
      offsets_(std::move(offsets)) {}

void SourceDriver::open() {
  source_->open(context(), offsets_);
  has_announced_start_ = false;
  record_open();
}

std::shared_ptr<Channel> SourceDriver::connect(const ChannelSize& size, std::shared_ptr<Waker> consumer) {
  if (is_open()) total_ = source_->progress().total;
  channel_ = std::make_shared<Channel>(size, waker(), std::move(consumer));
  if (can_resume_) channel_->expect_confirmations();
  return channel_;
}

std::optional<Nanos> SourceDriver::work() {
  const bool is_abandoned = channel_->is_abandoned();
  commit();
  if (is_channel_closed_) {
    if (!uncommitted_.empty() && !is_abandoned) return kEndOfTime;
    if (is_open()) source_->close();
    return end();
  }
  if (is_stopping() || is_abandoned) {
    close_channel(EndReason::Interrupted);
  } else if (!is_open()) {
    // A source takes the offsets at which it is opened as committed.
    if (!uncommitted_.empty()) return kEndOfTime;
    if (const std::optional<Nanos> until = next_attempt()) return until;
    open();
  } else if (channel_->is_full()) {
    return kEndOfTime;
  } else {
    read();
  }
  return std::nullopt;
}

void SourceDriver::read() {
  point(rows_, channel_->filling());
  if (can_resume_ && !std::exchange(has_announced_start_, true)) rows_.start_part(part_, offsets_.of(part_));
  bool has_more = true;
  try {
    has_more = source_->read(rows_);
  } catch (...) {
    send();
    throw;
  }
  send();
  if (!has_more) close_channel(EndReason::Complete);
}

void SourceDriver::send() {
  const Batch& batch = channel_->filling();
  Offsets reached;
  if (batch.rows() != batch.entries().size()) {
    if (!can_resume_) throw Error("a source that has no id can have no offsets");
    const ControlMessage* latest = nullptr;
    const auto record_latest = [&] {
      if (latest != nullptr) offsets_.parts[part_] = reached.parts[part_] = {std::string(latest->text)};
    };
    for (const InputRow& entry : batch.entries()) {
      if (!entry.is_control_message) continue;
      const ControlMessage& control_message = control_message_in(entry);
      if (control_message.kind != ControlMessage::Kind::Offset && control_message.part != part_) {
        record_latest();
        part_ = control_message.part;
      }
      latest = &control_message;
    }
    record_latest();
  }
  record_rows(batch.rows());
  done_ = source_->progress().done;
  channel_->send_watermark(BatchState::of(rows_).watermark);
  // An abandoned channel drops the batch, whose offsets must then never be committed.
  if (!reached.parts.empty() && !channel_->is_abandoned())
    uncommitted_.push_back({channel_->sent(), std::move(reached)});
}

void SourceDriver::commit() {
  Offsets confirmed;
  for (; !uncommitted_.empty() && uncommitted_.front().batches <= channel_->confirmed();
       uncommitted_.pop_front()) {
    for (auto& [part, offset] : uncommitted_.front().offsets.parts) confirmed.parts[part] = std::move(offset);
  }
  if (!confirmed.parts.empty() && is_open()) source_->commit(confirmed);
}

void SourceDriver::close_channel(EndReason end_reason) {
  channel_->close(end_reason);
  is_channel_closed_ = true;
}

void SourceDriver::on_interruption(bool was_open) {
  if (was_open && !can_resume_ && !is_stopping())
    health().report_gap(0, "what the other side sends until the next connection is lost");
}

}  // namespace weir
