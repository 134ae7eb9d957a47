#pragma once

#include <limits>
#include <memory>
#include <vector>

#include "runtime/channel/channel_writer.hpp"
#include "runtime/durability/replayer.hpp"

namespace weir {

/// A journal has given all its rows, and they are fewer than its project has counted.
class MissingRows : public Error {
 public:
  using Error::Error;
};

/// Gives again the rows that some streams of a project have had, by running its journal.
class OutputBackfill {
 public:
  static constexpr std::uint64_t kAll = std::numeric_limits<std::uint64_t>::max();
  struct Stream {
    ChannelTarget target;
    std::shared_ptr<Channel> channel;
    /// The number of the last row that is wanted. It must be the last of its input.
    std::uint64_t until = kAll;
  };

  /// From the newest checkpoint that is before the `after` of every target, or else from the oldest.
  OutputBackfill(const JournalHandle& journal_handle, std::vector<Stream> streams);
  /// From the oldest, and with that code instead of the recorded, if there is any.
  OutputBackfill(const JournalHandle& journal_handle, std::vector<Stream> streams,
                 std::optional<CompiledProject> instead);

  Stream& stream(std::size_t index) { return followed_[index].stream; }
  /// The number of the last row that the stream's channel has had or will not get. It starts above `after`
  /// if the journal has been trimmed.
  std::uint64_t position(std::size_t index) const;

  /// Runs a share of the inputs, and sends their rows. Gives false once every stream has come far enough,
  /// and throws MissingRows if the journal ends before an `until`.
  bool run_some();
  /// Whether windows are open, or rows wait.
  bool has_work_left() const {
    return replayer_->host() && replayer_->host()->executor().next_event() != kEndOfTime;
  }
  /// As Replayer::end.
  void end(bool is_end_of_input);

 private:
  struct Followed {
    Stream stream;
    std::uint64_t rows = 0;
  };
  class LaterRows;

  OutputBackfill(const JournalHandle& journal_handle, const journal::Checkpoint& start,
                 std::vector<Stream>&& streams, std::optional<CompiledProject> instead);
  static std::vector<Followed> followed_from(const journal::Checkpoint& start, std::vector<Stream> streams);
  void follow(const Executor& executor);
  void send();

  std::string folder_;
  std::vector<Followed> followed_;
  std::unique_ptr<Replayer> replayer_;
  std::vector<std::unique_ptr<ChannelWriter>> feeds_;
};

/// For a reader on the thread that fills it.
std::shared_ptr<Channel> channel_within_thread();

template <class Read>
void read_batches(Channel& channel, const Read& read) {
  for (Channel::Poll news; (news = channel.receive()).batch; channel.release(std::move(news.batch)))
    read(*news.batch);
}

}  // namespace weir
