#include "server/routes/publisher.hpp"

#include "runtime/channel/entry_copy.hpp"
#include "weir/error.hpp"

namespace weir::server {
namespace {

// The limit on rows that are held back or sorted. It is less than a file's, as many requests may run at once.
constexpr std::size_t kMaxHeldBytes = std::size_t{256} << 20U;

}  // namespace

Publisher::Publisher(const net::IoExecutor& executor)
    : room_(std::make_shared<net::Signal>(executor)), waker_(std::make_shared<net::AsioWaker>(executor)) {
  waker_->on_wake = [room = room_] { room->notify(); };
}

Task<> Publisher::send() {
  channel_->send();
  while (channel_->is_full()) {
    waker_->arm();
    if (channel_->is_full()) co_await room_->wait();
  }
  if (channel_->is_abandoned()) throw Error("the project has ended");
}

BodyPublisher::BodyPublisher(const Format& format, const ConnectorRequest& request, const std::string& name)
    : name_(name),
      rows_(BatchState::handle(request.layout, request.time_column, name)),
      input_(decoder_for(format, request, Carrier::Request)),
      is_holding_(request.is_table && format.name == "jsonl") {
  request.allow_only({});
  if (row_order_of(request) != RowOrder::AsWritten) sorter_.emplace(request, kMaxHeldBytes);
  input_.start(name);
}

Task<> BodyPublisher::send() {
  watch(publisher_->channel().filling());
  return publisher_->send();
}

bool BodyPublisher::hold_rows() {
  if (held_.empty()) held_.emplace_back(ChannelSize{}.batch_rows);
  while (input_.decode(point(rows_, held_.back()))) {
    held_bytes_ += held_.back().bytes();
    held_.emplace_back(ChannelSize{}.batch_rows);
  }
  return held_bytes_ <= kMaxHeldBytes;
}

Task<> BodyPublisher::release_rows() {
  is_holding_ = false;
  for (; !held_.empty(); held_.pop_front()) {
    for (const Batch::Entry& entry : held_.front().entries())
      add_copy(entry, *BatchState::of(rows_).layout, publisher_->channel().filling());
    co_await send();
  }
}

Task<> BodyPublisher::publish_some() {
  if (sorter_) {
    while (sorter_->take(std::bind_front(&PushedInput::decode, &input_), name_)) {
    }
  } else if (is_holding_) {
    if (!hold_rows()) co_await release_rows();
  } else {
    for (bool has_more = true; has_more;) {
      has_more = input_.decode(filling());
      co_await send();
    }
  }
}

Task<> BodyPublisher::write(std::string_view bytes) {
  input_.offer(bytes);
  return publish_some();
}

Task<> BodyPublisher::end() {
  input_.end();
  co_await publish_some();
  co_await release_rows();
  for (bool has_more = sorter_.has_value(); has_more;) {
    has_more = sorter_->emit_into(publisher_->channel().filling());
    co_await send();
  }
}

void BodyPublisher::break_off() {
  input_.decoder().break_off(filling());
  publisher_->channel().send();
}

}  // namespace weir::server
