#include "operators/core/stream_operators.hpp"

namespace weir {

void StreamOperator::add_writer(Outlet& writer, bool may_call) {
  if (node().inputs.size() > 1) return writer.attach(inlet(0), may_call);
  sole_writer_ = &writer;
  may_be_called_ = may_call;
}

void StreamOperator::subscribe(RowReceiver& subscriber) {
  subscribers_.push_back(&subscriber);
  reattach();
}

void StreamOperator::unsubscribe(RowReceiver& subscriber) {
  std::erase(subscribers_, &subscriber);
  reattach();
}

void StreamOperator::reattach() {
  if (sole_writer_ == nullptr) return;
  sole_writer_->detach(inlet(0));
  inlet(0).receiver = subscribers_.size() == 1 ? subscribers_.front() : this;
  if (has_subscribers()) sole_writer_->attach(inlet(0), may_be_called_);
}

void StreamOperator::publish_to_subscribers(const std::byte* row) {
  ++row_offset_;
  for (RowReceiver* subscriber : subscribers_) subscriber->receive(row);
}

void StreamOperator::receive(const std::byte* row) {
  for (RowReceiver* subscriber : subscribers_) subscriber->receive(row);
  if (sole_writer_ == nullptr) outlet().publish(row);
}

}  // namespace weir
