#include "connectors/socket/publisher.hpp"

#include "runtime/channel/entry_copy.hpp"
#include "weir/error.hpp"

namespace weir::net {
namespace {

// The limit on rows that are held back or sorted. It is less than a file's, as many requests may run at once.
constexpr std::size_t kMaxHeldBytes = std::size_t{256} << 20U;

}  // namespace

Publisher::Publisher(const IoExecutor& executor)
    : room_(std::make_shared<Signal>(executor)), waker_(std::make_shared<AsioWaker>(executor)) {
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

TextPublisher::TextPublisher(Publisher& publisher, const std::string& name, FileFormat format,
                             const TextTarget& target, Log& log)
    : publisher_(publisher),
      layout_(target.layout),
      rows_(target, log, kMaxHeldBytes),
      is_holding_(format == FileFormat::JsonLines && target.text.options.refuses_misspellings) {
  rows_.start(bytes_, name, format);
}

Task<> TextPublisher::send() {
  watch(publisher_.channel().filling());
  return publisher_.send();
}

void TextPublisher::hold_rows() {
  if (held_.empty()) held_.emplace_back(ChannelSize{}.batch_rows);
  while (rows_.add_rows(held_.back())) {
    held_bytes_ += held_.back().bytes();
    held_.emplace_back(ChannelSize{}.batch_rows);
  }
}

Task<> TextPublisher::release_rows() {
  is_holding_ = false;
  for (; !held_.empty(); held_.pop_front()) {
    for (const Batch::Entry& entry : held_.front().entries())
      add_copy(entry, layout_, publisher_.channel().filling());
    co_await send();
  }
}

Task<> TextPublisher::publish_some() {
  rows_.reader().fill();
  if (is_holding_) {
    hold_rows();
    if (held_bytes_ > kMaxHeldBytes) co_await release_rows();
    co_return;
  }
  for (bool has_more = true; has_more;) {
    has_more = rows_.add_rows(publisher_.channel().filling());
    co_await send();
  }
}

Task<> TextPublisher::write(std::string_view bytes) {
  bytes_.offer(bytes);
  while (bytes_.has_unread()) co_await publish_some();
}

Task<> TextPublisher::end() {
  bytes_.end();
  while (!rows_.reader().at_end()) co_await publish_some();
  co_await release_rows();
  for (bool has_more = true; has_more;) {
    has_more = rows_.add_sorted_rows(publisher_.channel().filling());
    co_await send();
  }
}

void TextPublisher::break_off() {
  rows_.reject_rest(publisher_.channel().filling());
  publisher_.channel().send();
}

}  // namespace weir::net
