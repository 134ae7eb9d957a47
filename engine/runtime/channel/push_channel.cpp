#include "runtime/channel/push_channel.hpp"

#include "base/assert.hpp"
#include "runtime/channel/batch_queue.hpp"

namespace weir {
namespace {

constexpr std::size_t kBytesPerCost = 1024;
constexpr std::size_t kMaxPageBytes = std::size_t{64} * 1024;

}  // namespace

PushChannel::PushChannel(std::size_t capacity, const std::shared_ptr<EventCount>& producer,
                         std::shared_ptr<Waker> consumer)
    : ChannelBase(capacity, producer ? producer : std::make_shared<EventCount>(), std::move(consumer)),
      filled_(std::make_unique<BatchQueue<Page>>()),
      spare_(std::make_unique<BatchQueue<Page>>()) {}

PushChannel::~PushChannel() = default;

PushChannel::Page& PushChannel::open_page() {
  const bool has_spare = reused_pages_ < spare_pages_;
  std::unique_ptr<Page> page = has_spare ? spare_->take() : std::make_unique<Page>();
  reused_pages_ += has_spare ? 1 : 0;
  page->arena.reset();
  Page* opened = page.get();
  filled_->put(std::move(page));
  next_to_write_ = 0;
  return *(writing_ = opened);
}

void PushChannel::send(PushedRow row, std::size_t size) {
  WEIR_DEBUG_ASSERT(writing_ != nullptr, "a pushed row is written into an open page");
  row.cost = static_cast<std::uint32_t>(1 + size / kBytesPerCost);
  row.ends_page = next_to_write_ + 1 == writing_->rows.size() || writing_->arena.used() >= kMaxPageBytes;
  writing_->rows[next_to_write_++] = row;
  if (row.ends_page) writing_ = nullptr;
  written_cost_ += row.cost;
  ++written_;
  consumer().wake();
}

const PushedRow* PushChannel::front() {
  if (read_ == known_written_) return nullptr;
  if (!reading_) reading_ = filled_->take();
  return &reading_->rows[next_to_read_];
}

void PushChannel::pop() {
  WEIR_DEBUG_ASSERT(reading_ && read_ < known_written_, "a consumer pops only the rows that were pushed");
  const PushedRow& row = reading_->rows[next_to_read_++];
  ++read_;
  read_cost_ += row.cost;
  if (!row.ends_page) return;
  next_to_read_ = 0;
  spare_->put(std::move(reading_));
  ++spare_pages_;
  free_room();
}

void PushChannel::free_room() {
  if (freed_.exchange(read_cost_) != read_cost_) producer().wake();
}

}  // namespace weir
