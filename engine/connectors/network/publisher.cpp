#include "connectors/network/publisher.hpp"

#include "weir/error.hpp"

namespace weir::net {
namespace {

// Less than for a file, as many requests may run at once.
constexpr std::size_t kMostSortedBytes = std::size_t{256} << 20U;

}  // namespace

Publisher::Publisher(const Executor& executor)
    : room_(std::make_shared<Signal>(executor)), bell_(std::make_shared<AsyncBell>(executor)) {
  bell_->on_ring = [room = room_] { room->notify(); };
}

Task<> Publisher::send() {
  channel_->send();
  while (channel_->is_full()) {
    bell_->arm();
    if (channel_->is_full()) co_await room_->wait();
  }
  if (channel_->is_abandoned()) throw Error("the project has ended");
}

TextPublisher::TextPublisher(Publisher& publisher, const std::string& name, FileFormat format,
                             const TextTarget& target, Log& log)
    : publisher_(publisher), rows_(target, log, kMostSortedBytes) {
  rows_.start(bytes_, name, format);
}

Task<> TextPublisher::send() {
  watch(publisher_.channel().filling());
  return publisher_.send();
}

Task<> TextPublisher::publish_some() {
  rows_.reader().fill();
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
