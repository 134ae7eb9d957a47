// Drives a source: fills a channel from it, and tracks its offsets.
#pragma once

#include <deque>

#include "runtime/channel/batch_state.hpp"
#include "runtime/endpoints/connector_driver.hpp"

namespace weir {

class SourceDriver final : public ConnectorDriver {
 public:
  /// `rows` is a handle for the input's columns, and `offsets` are where the source resumes.
  SourceDriver(std::shared_ptr<Source> source, RowBatch rows, Offsets offsets,
               std::shared_ptr<Health> health);

  /// Opens the source on the calling thread, before the driver starts. Throws if it cannot.
  void open();
  const Channel& channel() const { return *channel_; }
  /// Creates the channel that the driver fills. Its consumer must confirm the batches, and at last abandon
  /// it.
  std::shared_ptr<Channel> connect(const ChannelSize& size, std::shared_ptr<Waker> consumer);

  /// For any thread.
  Progress progress() const { return {done_, total_}; }

 private:
  /// The offsets that a batch has set, and how many batches had been sent with it.
  struct Uncommitted {
    std::uint64_t batches;
    Offsets offsets;
  };

  std::optional<Nanos> work() override;
  void on_interruption(bool was_open) override;
  void leave_channel() override { channel_->close(EndReason::Interrupted); }

  void read();
  void send();
  void commit();
  void close_channel(EndReason end_reason);

  std::shared_ptr<Source> source_;
  bool can_resume_;
  RowBatch rows_;
  std::shared_ptr<Channel> channel_;
  bool has_announced_start_ = false;
  bool is_channel_closed_ = false;

  /// The latest offsets, and the part that the latest rows belong to.
  Offsets offsets_;
  std::string part_;
  std::deque<Uncommitted> uncommitted_;

  std::optional<std::uint64_t> total_;
  std::atomic<std::uint64_t> done_ = 0;
};

}  // namespace weir
