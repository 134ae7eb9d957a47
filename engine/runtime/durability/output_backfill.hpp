// Reproduces a project's earlier output by replaying its journal, for readers that are behind.
#pragma once

#include <limits>
#include <memory>
#include <vector>

#include "runtime/channel/channel_writer.hpp"
#include "runtime/durability/replayer.hpp"

namespace weir {

/// Replaying a journal has produced fewer rows than its project has counted.
class MissingRows : public Error {
 public:
  using Error::Error;
};

/// Sends the replayed rows of the chosen streams to their channels, a slice at a time.
class OutputBackfill {
 public:
  static constexpr std::uint64_t kAll = std::numeric_limits<std::uint64_t>::max();
  struct Stream {
    ChannelTarget target;
    std::shared_ptr<Channel> channel;
    /// The number of the last row that is wanted. It must be the last row that some input step produced.
    std::uint64_t until = kAll;
  };

  /// Starts from the newest checkpoint that is not past any target's `after`, or else from the oldest.
  OutputBackfill(const JournalHandle& journal_handle, std::vector<Stream> streams);
  /// Starts from the oldest checkpoint. Any `replacement` runs instead of the recorded code.
  OutputBackfill(const JournalHandle& journal_handle, std::vector<Stream> streams,
                 std::optional<CompiledProject> replacement);

  Stream& stream(std::size_t index) { return followed_[index].stream; }
  /// The number of the last row that the stream's channel has received or skipped. It starts above `after` if
  /// the journal has been trimmed.
  std::uint64_t position(std::size_t index) const;

  /// Replays a slice of the input steps, and sends the resulting rows. Returns false once every stream has
  /// reached its `until`, or the journal ends. Throws MissingRows if the journal ends before an `until`.
  bool run_some();
  /// Whether windows are open, or rows wait.
  bool has_work_left() const {
    return replayer_->session() && replayer_->session()->executor().next_event() != kEndOfTime;
  }
  /// See Replayer::end.
  void end(bool is_end_of_input);

 private:
  struct Followed {
    Stream stream;
    std::uint64_t rows = 0;
  };
  class LaterRows;

  OutputBackfill(const JournalHandle& journal_handle, const journal::Checkpoint& start,
                 std::vector<Stream>&& streams, std::optional<CompiledProject> replacement);
  static std::vector<Followed> followed_from(const journal::Checkpoint& start, std::vector<Stream> streams);
  void follow(const Executor& executor);
  void send();

  std::string folder_;
  std::vector<Followed> followed_;
  std::unique_ptr<Replayer> replayer_;
  std::vector<std::unique_ptr<ChannelWriter>> writers_;
};

/// Returns a channel whose producer and consumer are the same thread.
std::shared_ptr<Channel> channel_within_thread();

template <class Read>
void read_batches(Channel& channel, const Read& read) {
  for (Channel::Poll poll; (poll = channel.receive()).batch; channel.release(std::move(poll.batch)))
    read(*poll.batch);
}

}  // namespace weir
