#pragma once

#include <array>
#include <atomic>
#include <limits>
#include <memory>

#include "runtime/channel/batch.hpp"
#include "runtime/channel/channel_base.hpp"

namespace weir {

/// Recorded rows are merged by time. Live ones are taken as they come.
enum class InputMode { Recorded, Live };

struct ChannelSize {
  std::size_t batch_rows = 2048;
  std::size_t batches = 4;
};

/// Producers go on while a worker waits for the disk.
constexpr ChannelSize kJournalledChannels{.batches = 32};

/// How a flow of rows ended.
enum class EndReason : std::uint8_t {
  None,
  /// The end of input.
  Complete,
  /// A stop between two inputs, which closes no window.
  Broken,
  /// The same, but the producer has failed, and has not given the rows of its tables.
  Failed,
};

/// Carries batches from one thread to one other, without locks, and brings them back for reuse.
///
/// Sending never blocks, as a project cannot pause inside an input. The producer asks `is_full` before it
/// takes on more work.
class Channel final : public ChannelBase {
 public:
  Channel(const ChannelSize& size, std::shared_ptr<Waker> producer, std::shared_ptr<Waker> consumer);
  ~Channel();

  // For the producer.

  Batch& filling() { return *filling_; }
  /// Sends the batch that is being filled, unless it is empty.
  void send();
  /// Starts on the next batch, but lets the consumer have this one only with the next `send`.
  void set_aside();
  /// Sends, and then the notice.
  void announce(const ControlMessage& control_message, std::uint32_t binding = 0);
  /// Sends, and says that no later row will be earlier than `clock`. This needs no room.
  void watermark(Nanos clock);
  /// Sends, and says that no more rows will come.
  void close(EndReason ending);
  /// Says so too, but what has not been sent never is.
  void break_off();
  /// Sends, and says that later rows are live, and need not be merged by time.
  void go_live();
  bool is_full() const { return is_full_with(queued_ - released_); }

  // For the consumer.

  /// A batch or, with none, what the producer has said of the rows after those received.
  struct Poll {
    std::unique_ptr<Batch> batch;
    Nanos watermark = kNoTime;
    EndReason ending = EndReason::None;
    bool is_live = false;
  };
  Poll receive();
  void release(std::unique_ptr<Batch> batch);

  // For any thread.

  /// The number of batches.
  std::uint64_t sent() const { return sent_; }
  std::uint64_t released() const { return released_; }
  // What has been sent and not released.
  std::uint64_t waiting_rows() const { return between(&Amount::rows); }
  std::size_t waiting_bytes() const { return between(&Amount::bytes); }

 private:
  /// Each side keeps its own, as a counter that both change would cross between their cores twice for each
  /// batch.
  struct Amount {
    void add(const Batch& batch);

    std::atomic<std::uint64_t> rows = 0;
    std::atomic<std::uint64_t> bytes = 0;
  };

  std::uint64_t between(std::atomic<std::uint64_t> Amount::* count) const {
    const std::uint64_t released = released_amount_.*count;
    return queued_amount_.*count - released;
  }
  std::unique_ptr<Batch> empty_batch();
  /// Gives whether the consumer has more batches for it.
  bool hand_over();
  void ring();

  std::size_t batch_rows_;
  std::unique_ptr<BatchQueue<Batch>> filled_;
  std::unique_ptr<BatchQueue<Batch>> spare_;
  std::atomic<std::uint64_t> first_live_ = std::numeric_limits<std::uint64_t>::max();

  alignas(64) std::unique_ptr<Batch> filling_;
  /// Fetched once the consumer has been told of the last one, so that it need not wait for that.
  std::unique_ptr<Batch> next_;
  std::uint64_t reused_ = 0;
  std::uint64_t queued_ = 0;
  Amount queued_amount_;

  alignas(64) std::atomic<std::uint64_t> sent_ = 0;
  std::atomic<Nanos> watermark_ = kNoTime;
  std::atomic<EndReason> ending_ = EndReason::None;
  /// The latest batch, its entries and its first row, which the consumer can then fetch side by side.
  std::array<std::atomic<const void*>, 3> latest_memory_{};

  alignas(64) std::uint64_t received_ = 0;
  std::atomic<std::uint64_t> released_ = 0;
  Amount released_amount_;
};

}  // namespace weir
