// The channel that carries batches of rows and watermarks between two threads, with backpressure.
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

/// Deeper channels, so that producers can continue while a worker waits for the disk.
constexpr ChannelSize kJournalledChannels{.batches = 32};

/// How a flow of rows ended.
enum class EndReason : std::uint8_t {
  None,
  /// The end of input.
  Complete,
  /// A stop between two input steps, which closes no window.
  Interrupted,
  /// Like Interrupted, but the producer has failed, and has not emitted the rows of its tables.
  Failed,
};

/// Links one producer thread to one consumer thread without locks, and returns used batches for reuse.
///
/// Sending never blocks, as a project cannot pause inside an input step. Backpressure is cooperative: the
/// producer checks `is_full` before it takes on more work.
class Channel final : public ChannelBase {
 public:
  Channel(const ChannelSize& size, std::shared_ptr<Waker> producer, std::shared_ptr<Waker> consumer);
  ~Channel();

  // For the producer.

  Batch& filling() { return *filling_; }
  /// Sends the batch that is being filled, unless it is empty.
  void send();
  /// Queues the current batch and starts a new one. The consumer sees the queued batch only after the next
  /// `send`.
  void set_aside();
  /// Sends pending rows, and then the control message in a batch of its own.
  void announce(const ControlMessage& control_message, std::uint32_t binding = 0);
  /// Sends pending rows, and guarantees that no later row will be earlier than `clock`. A watermark takes no
  /// room in the channel.
  void send_watermark(Nanos clock);
  /// Sends pending rows, and ends the channel.
  void close(EndReason end_reason);
  /// Ends the channel as Failed. Rows that have not been sent are never delivered.
  void abort();
  /// Sends pending rows, and marks all later rows as live, so that they need not be merged by time.
  void go_live();
  /// Says that the rows now come straight from a project, and not from a replay of its journal.
  void attach_to_project() { is_attached_ = true; }
  /// Turns on the count of confirmed batches. Call it before the consumer has the channel.
  void expect_confirmations() { is_confirmed_ = true; }
  /// Gives back the memory of the batches sent so far: at once for the spare ones, and for the others as they
  /// are released.
  void shed_batches();
  bool is_full() const { return is_full_with(queued_ - released_); }

  // For the consumer.

  /// The result of `receive`: a batch or, if none is waiting, the producer's watermark and end reason.
  struct Poll {
    std::unique_ptr<Batch> batch;
    Nanos watermark = kNoTime;
    EndReason end_reason = EndReason::None;
    bool is_live = false;
  };
  Poll receive();
  void release(std::unique_ptr<Batch> batch);
  /// Says that the rows of all released batches are in the journal or, without one, have run.
  void confirm() {
    if (is_confirmed_ && confirmed_.exchange(released_) != released_) producer().wake();
  }

  // For any thread.

  /// Whether a full channel holds a project back.
  bool is_attached_to_project() const { return is_attached_; }
  /// Counts of batches, since the start.
  std::uint64_t sent() const { return sent_; }
  std::uint64_t released() const { return released_; }
  std::uint64_t confirmed() const { return confirmed_; }
  // What has been sent and not released.
  std::uint64_t waiting_rows() const { return waiting_amount(&Amount::rows); }
  std::size_t waiting_bytes() const { return waiting_amount(&Amount::bytes); }

 private:
  /// Running totals. Each side keeps its own, as a shared counter would move between their cores twice for
  /// each batch.
  struct Amount {
    void add(const Batch& batch);

    std::atomic<std::uint64_t> rows = 0;
    std::atomic<std::uint64_t> bytes = 0;
  };

  std::uint64_t waiting_amount(std::atomic<std::uint64_t> Amount::* count) const {
    const std::uint64_t released = released_amount_.*count;
    return queued_amount_.*count - released;
  }
  std::unique_ptr<Batch> empty_batch();
  /// Makes all queued batches visible to the consumer. Returns whether any of them is new.
  bool publish_queued();
  void wake_consumer();

  std::size_t batch_rows_;
  bool is_confirmed_ = false;
  std::atomic<bool> is_attached_ = false;
  std::unique_ptr<BatchQueue<Batch>> filled_;
  std::unique_ptr<BatchQueue<Batch>> spare_;
  /// The index of the first live batch.
  std::atomic<std::uint64_t> first_live_ = std::numeric_limits<std::uint64_t>::max();
  /// The batches before this index are not kept for reuse.
  std::atomic<std::uint64_t> first_kept_ = 0;

  alignas(64) std::unique_ptr<Batch> filling_;
  /// The next batch to fill. It is fetched after the consumer has been woken, so that it adds no latency.
  std::unique_ptr<Batch> next_;
  std::uint64_t reused_ = 0;
  std::uint64_t queued_ = 0;
  Amount queued_amount_;

  alignas(64) std::atomic<std::uint64_t> sent_ = 0;
  std::atomic<Nanos> watermark_ = kNoTime;
  std::atomic<EndReason> end_reason_ = EndReason::None;
  /// The addresses of the latest batch, its entries and its first row, so that the consumer can prefetch all
  /// three in parallel.
  std::array<std::atomic<const void*>, 3> latest_memory_{};

  alignas(64) std::uint64_t received_ = 0;
  std::atomic<std::uint64_t> released_ = 0;
  std::atomic<std::uint64_t> confirmed_ = 0;
  Amount released_amount_;
};

}  // namespace weir
