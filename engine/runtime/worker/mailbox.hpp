// Receives what other threads send to one worker: pushed rows, through a channel for each thread, and
// commands.
#pragma once

#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <vector>

#include "runtime/channel/push_channel.hpp"

namespace weir {

/// Each row or command takes a sequence number from one counter, and the worker runs what it finds in that
/// order. This keeps happens-before order across threads, and yet a thread that stalls in a push blocks no
/// other.
class Mailbox {
 public:
  /// Who may push.
  enum class Access : std::uint8_t { NotYet, Anyone, Workers, NoLonger };
  using Command = std::function<void()>;

  enum class Rows { Run, Wait };

  explicit Mailbox(std::shared_ptr<Waker> owner) : owner_(std::move(owner)) {}

  // For any thread.

  static bool admits(Access access, bool is_worker) {
    return access == Access::Anyone || (access == Access::Workers && is_worker);
  }
  Access access() const { return access_in(access_and_sequence_); }
  /// Access only ever advances, in the order of the enumerators.
  void advance_access(Access access);
  /// The number of rows and commands accepted since the start.
  std::uint64_t accepted() const { return access_and_sequence_ & kSequenceMask; }

  /// Null if the calling thread has no channel yet.
  PushChannel* channel_of_this_thread() const;
  /// `worker` is the waker of the calling thread, if that thread is a worker of this runtime.
  std::shared_ptr<PushChannel> open_channel(std::size_t capacity, const std::shared_ptr<EventCount>& worker);
  /// Returns nothing if the caller may not push. Otherwise the caller must send its row next.
  std::optional<std::uint64_t> take_sequence_number(bool is_worker);
  void post(Command command);

  // For the worker.

  /// Runs one round of rows and commands, and returns whether it had to leave some. With Rows::Wait, it
  /// stops at the first row.
  bool run(Rows rows);
  /// Makes the current row the last of its round.
  void end_round() { rows_left_ = 0; }
  std::uint64_t done() const { return done_; }
  /// Refuses further rows, drops the waiting rows, and returns the waiting commands.
  std::vector<Command> abandon();

 private:
  static constexpr unsigned kSequenceBits = 62;
  static constexpr std::uint64_t kSequenceMask = (std::uint64_t{1} << kSequenceBits) - 1;

  struct WaitingCommand {
    std::uint64_t sequence;
    Command command;
  };
  using Head = std::pair<std::uint64_t, PushChannel*>;

  static Access access_in(std::uint64_t state) { return static_cast<Access>(state >> kSequenceBits); }
  void collect_new_entries();
  void offer(PushChannel& channel, std::uint64_t limit);
  void run_commands_before(std::uint64_t sequence);

  std::shared_ptr<Waker> owner_;
  /// The Access in the top two bits, and the next sequence number in the rest.
  alignas(64) std::atomic<std::uint64_t> access_and_sequence_ = 0;

  alignas(64) std::atomic<bool> has_new_entries_ = false;
  std::mutex new_entries_mutex_;
  std::vector<std::shared_ptr<PushChannel>> new_channels_;
  std::vector<WaitingCommand> new_commands_;

  std::vector<std::shared_ptr<PushChannel>> channels_;
  std::deque<WaitingCommand> commands_;
  /// A min-heap of the channels, by the sequence numbers of their first rows.
  std::vector<Head> heads_;
  std::uint64_t done_ = 0;
  int rows_left_ = 0;
};

}  // namespace weir
