#include "operators/core/stream_operators.hpp"

namespace weir {

void StreamOperator::add_writer(Outlet& writer, bool may_call) {
  if (node().inputs.size() > 1) return writer.attach(inlet(0), may_call);
  sole_writer_ = &writer;
  writer.count_rows();
  may_be_called_ = may_call;
}

void StreamOperator::subscribe(RowReceiver& subscriber) {
  subscribers_.push_back(&subscriber);
  reattach();
}

void StreamOperator::subscribe_with_warm_up(WarmUpReceiver& subscriber) {
  warm_up_receivers_.push_back(&subscriber);
  subscribe(subscriber);
}

void StreamOperator::unsubscribe(RowReceiver& subscriber) {
  std::erase(subscribers_, &subscriber);
  std::erase(warm_up_receivers_, &subscriber);
  reattach();
}

void StreamOperator::restore_counts(const StreamCounts& counts) {
  row_offset_ = counts.all - published();
  muted_rows_ = counts.all - counts.live;
  if (muted_at_) muted_at_ = counts.all;
}

void StreamOperator::set_muted(bool is_muted) {
  muted_rows_ = rows() - counts().live;
  muted_at_ = is_muted ? std::optional(rows()) : std::nullopt;
  if (gate_) return;
  gate_.emplace(*this);
  if (has_subscribers()) reattach();
}

void StreamOperator::announce_warm_up(bool is_warming_up) const {
  for (WarmUpReceiver* receiver : warm_up_receivers_) receiver->on_warm_up(is_warming_up);
}

void StreamOperator::Gate::receive(const std::byte* row) {
  if (stream_.is_muted()) {
    for (WarmUpReceiver* receiver : stream_.warm_up_receivers_) receiver->receive(row);
  } else {
    for (RowReceiver* subscriber : stream_.subscribers_) subscriber->receive(row);
  }
}

void StreamOperator::reattach() {
  receivers_ = gate_ && has_subscribers() ? std::vector<RowReceiver*>{&*gate_} : subscribers_;
  // Subscribers get all the rows of a turn before the stream's readers get any.
  if (sole_writer_ == nullptr) return outlet().set_always_queues(has_subscribers());
  sole_writer_->detach(inlet(0));
  inlet(0).receiver = receivers_.size() == 1 ? receivers_.front() : this;
  if (has_subscribers()) sole_writer_->attach(inlet(0), may_be_called_);
}

void StreamOperator::publish_to_subscribers(const std::byte* row) {
  ++row_offset_;
  for (RowReceiver* receiver : receivers_) receiver->receive(row);
}

void StreamOperator::receive(const std::byte* row) {
  for (RowReceiver* receiver : receivers_) receiver->receive(row);
  if (sole_writer_ == nullptr) outlet().publish(row);
}

}  // namespace weir
