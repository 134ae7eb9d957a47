#pragma once

#include <array>
#include <memory>

#include "base/memory/arena.hpp"
#include "runtime/channel/channel_base.hpp"
#include "schema/schema.hpp"

namespace weir {

struct PushedRow {
  /// Its place among all that reaches its project.
  std::uint64_t turn = 0;
  const std::byte* bytes = nullptr;
  std::uint32_t input = 0;
  ConstraintCheck constraint_check = ConstraintCheck::Skip;
  bool ends_page = false;
  std::uint32_t cost = 0;
};

/// Carries one thread's pushes to one project.
///
/// Nothing says when a pushing thread has no more to do, so it cannot hold rows back to fill a batch. It
/// sends each page while that is still empty, and then only counts the rows that it has written there.
class PushChannel final : public ChannelBase {
 public:
  /// Holds `capacity` rows. A thread that is no worker has no bell, and is given one.
  PushChannel(std::size_t capacity, const std::shared_ptr<EventCount>& producer,
              std::shared_ptr<Waker> consumer);
  ~PushChannel();

  // For the producer.

  bool is_full() {
    return is_full_with(written_cost_ - known_freed_) &&
           is_full_with(written_cost_ - (known_freed_ = freed_));
  }
  EventCount& producer_waker() const { return static_cast<EventCount&>(producer()); }
  /// Where the next row's bytes go.
  Arena& arena() { return (writing_ != nullptr ? *writing_ : open_page()).arena; }
  /// The row has `size` bytes in the arena.
  void send(PushedRow row, std::size_t size);
  /// The thread has ended.
  void retire() { is_retired_ = true; }

  // For the consumer.

  /// Looks for new rows.
  void refresh() { known_written_ = written_; }
  /// Null if `refresh` found no more.
  const PushedRow* front();
  void pop();
  /// Gives the producer the room of the rows that are done.
  void free_room();
  bool is_used_up() const { return is_retired_ && read_ == written_; }

 private:
  struct Page {
    std::array<PushedRow, 256> rows;
    Arena arena;
  };

  Page& open_page();

  std::unique_ptr<BatchQueue<Page>> filled_;
  std::unique_ptr<BatchQueue<Page>> spare_;
  std::atomic<bool> is_retired_ = false;

  alignas(64) Page* writing_ = nullptr;
  std::size_t next_to_write_ = 0;
  std::uint64_t written_cost_ = 0;
  std::uint64_t known_freed_ = 0;
  std::uint64_t reused_pages_ = 0;
  std::atomic<std::uint64_t> written_ = 0;

  alignas(64) std::unique_ptr<Page> reading_;
  std::size_t next_to_read_ = 0;
  std::uint64_t read_ = 0;
  std::uint64_t read_cost_ = 0;
  std::uint64_t known_written_ = 0;

  alignas(64) std::atomic<std::uint64_t> freed_ = 0;
  std::atomic<std::uint64_t> spare_pages_ = 0;
};

}  // namespace weir
