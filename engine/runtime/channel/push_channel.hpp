// The channel that carries one thread's pushes to one project.
#pragma once

#include <array>
#include <memory>

#include "base/memory/arena.hpp"
#include "runtime/channel/channel_base.hpp"
#include "schema/schema.hpp"

namespace weir {

class Ingress;

struct PushedRow {
  /// The row's place in the order of all the rows and commands that reach the project's Mailbox.
  std::uint64_t sequence = 0;
  const std::byte* bytes = nullptr;
  Ingress* ingress = nullptr;
  ConstraintCheck constraint_check = ConstraintCheck::Skip;
  bool ends_page = false;
  /// How much of the channel's capacity the row takes: 1, plus 1 for each KiB.
  std::uint32_t cost = 0;
};

/// Nothing says when a pushing thread has no more to do, so the producer cannot hold rows back to fill a
/// batch. It sends each page while the page is still empty, and then only counts the rows that it has written
/// there. A lone row thus does not wait, and a burst costs no queue operation for each row.
class PushChannel final : public ChannelBase {
 public:
  /// Holds up to `capacity` small rows. `producer` is null for a thread that is not a worker, and the channel
  /// then creates a waker for it.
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
  /// Publishes a row whose `size` bytes have been written to `arena()`.
  void send(PushedRow row, std::size_t size);
  /// Called when the producer's thread ends.
  void retire() { is_retired_ = true; }

  // For the consumer.

  /// Looks for new rows.
  void refresh() { known_written_ = written_; }
  /// Returns the oldest row that has not been popped, or null if `refresh` found no more.
  const PushedRow* front();
  void pop();
  /// Returns the capacity of the popped rows to the producer.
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
