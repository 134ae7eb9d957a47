#pragma once

#include <atomic>
#include <memory>

#include "runtime/batch.hpp"
#include "runtime/bell.hpp"

namespace weir {

struct ChannelSize {
  std::size_t batch_rows = 2048;
  std::size_t batches = 4;
};

/// How a flow of rows ended. One that is `Broken` is not the end of input, and closes no window.
enum class Ending : std::uint8_t { None, Complete, Broken };

/// Carries batches from one thread to one other, without locks, and brings them back for reuse.
///
/// Sending never blocks, as a project cannot pause inside an input. The producer asks `is_full` before it
/// takes on more work.
class Channel {
 public:
  Channel(const ChannelSize& size, Bell& producer, Bell& consumer);
  ~Channel();

  // For the producer.

  Batch& filling() { return *filling_; }
  /// Sends the batch that is being filled, unless it is empty.
  void send();
  /// Sends, and says that no later row will be earlier than `clock`. This needs no room.
  void promise(Nanos clock);
  /// Sends, and says that no more rows will come.
  void close(Ending ending);
  bool is_full() const { return !is_abandoned_ && sent_ - released_ >= capacity_; }
  bool is_abandoned() const { return is_abandoned_; }

  // For the consumer.

  /// A batch or, with none, what the producer has said of the rows after those received.
  struct News {
    std::unique_ptr<Batch> batch;
    Nanos promise = kNoTime;
    Ending ending = Ending::None;
  };
  News receive();
  void release(std::unique_ptr<Batch> batch);
  /// From now on, what is sent is dropped.
  void abandon();

  // For any thread.

  void double_capacity();
  const Bell& producer() const { return producer_; }
  const Bell& consumer() const { return consumer_; }

 private:
  class Lane;

  std::size_t batch_rows_;
  Bell& producer_;
  Bell& consumer_;
  std::unique_ptr<Lane> filled_;
  std::unique_ptr<Lane> spare_;
  std::atomic<std::uint64_t> capacity_;

  alignas(64) std::unique_ptr<Batch> filling_;
  std::uint64_t reused_ = 0;
  std::atomic<std::uint64_t> sent_ = 0;
  std::atomic<Nanos> promise_ = kNoTime;
  std::atomic<Ending> ending_ = Ending::None;

  alignas(64) std::uint64_t received_ = 0;
  std::atomic<std::uint64_t> released_ = 0;
  std::atomic<bool> is_abandoned_ = false;
};

}  // namespace weir
