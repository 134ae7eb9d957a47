#include "runtime/durability/output_backfill.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace weir {
namespace {

constexpr std::size_t kInputsPerSlice = 2048;

journal::Checkpoint latest_start(const JournalHandle& journal_handle,
                                 const std::vector<OutputBackfill::Stream>& streams) {
  const auto is_early_enough = [&](const journal::Marks& marks) {
    return std::ranges::all_of(streams, [&](const OutputBackfill::Stream& stream) {
      return journal::stream_rows_in(marks, stream.target.stream).in(stream.target.numbering) <=
             stream.target.after.value_or(0);
    });
  };
  std::optional<journal::Checkpoint> start =
      journal_handle.folder.newest_checkpoint(is_early_enough, journal_handle.log);
  return start ? std::move(*start) : journal_handle.folder.oldest_checkpoint(journal_handle.log);
}

}  // namespace

/// A ChannelWriter that counts the stream's rows, and skips those that the reader already has.
class OutputBackfill::LaterRows final : public ChannelWriter {
 public:
  LaterRows(const Executor& executor, plan::StreamId stream, Followed& followed, const OutputBackfill& owner)
      : ChannelWriter(executor, stream, followed.stream.target, *followed.stream.channel, FullBatch::Send),
        followed_(followed),
        owner_(owner) {}

  void receive(const std::byte* row) override {
    if (++followed_.rows <= followed_.stream.target.after.value_or(0)) return;
    if (owner_.replayer_->is_live()) followed_.stream.channel->go_live();
    ChannelWriter::receive(row);
  }

 private:
  Nanos made_at() override {
    const journal::FrameReader::Frame& frame = owner_.replayer_->frame();
    if (const std::pair place(frame.segment, frame.offset); std::exchange(frame_, place) != place)
      frame_time_ = journal::wall_time_in(frame.marks());
    return frame_time_;
  }

  Followed& followed_;
  const OutputBackfill& owner_;
  /// The segment and the offset of the frame that was written at `frame_time_`.
  std::pair<std::uint64_t, std::uint64_t> frame_;
  Nanos frame_time_ = kNoTime;
};

OutputBackfill::OutputBackfill(const JournalHandle& journal_handle, std::vector<Stream> streams)
    : OutputBackfill(journal_handle, latest_start(journal_handle, streams), std::move(streams),
                     std::nullopt) {}

OutputBackfill::OutputBackfill(const JournalHandle& journal_handle, std::vector<Stream> streams,
                               std::optional<CompiledProject> replacement)
    : OutputBackfill(journal_handle, journal_handle.folder.oldest_checkpoint(journal_handle.log),
                     std::move(streams), std::move(replacement)) {}

OutputBackfill::OutputBackfill(const JournalHandle& journal_handle, const journal::Checkpoint& start,
                               std::vector<Stream>&& streams, std::optional<CompiledProject> replacement)
    : folder_(journal_handle.folder.path()), followed_(followed_from(start, std::move(streams))) {
  replayer_ = std::make_unique<Replayer>(
      journal_handle, start,
      Replayer::Options{.replacement = std::move(replacement),
                        .on_code = [this](const Executor& executor) { follow(executor); }});
}

std::vector<OutputBackfill::Followed> OutputBackfill::followed_from(const journal::Checkpoint& start,
                                                                    std::vector<Stream> streams) {
  std::vector<Followed> followed;
  for (Stream& stream : streams) {
    const std::uint64_t rows =
        journal::stream_rows_in(start.marks, stream.target.stream).in(stream.target.numbering);
    followed.push_back({std::move(stream), rows});
  }
  return followed;
}

void OutputBackfill::follow(const Executor& executor) {
  writers_.clear();
  for (Followed& followed : followed_) {
    const auto stream = executor.plan().find_stream(followed.stream.target.stream);
    if (!stream) continue;
    follow_columns(followed.stream.target, executor.plan().schema_of(*stream), *followed.stream.channel);
    writers_.push_back(std::make_unique<LaterRows>(executor, *stream, followed, *this));
  }
}

std::uint64_t OutputBackfill::position(std::size_t index) const {
  return std::max(followed_[index].rows, followed_[index].stream.target.after.value_or(0));
}

void OutputBackfill::send() {
  for (const Followed& followed : followed_) followed.stream.channel->send();
}

bool OutputBackfill::run_some() {
  const auto wants_more = [](const Followed& followed) {
    return followed.rows < followed.stream.until && !followed.stream.channel->is_abandoned();
  };
  // A reader with a limit must get no row of a later input step.
  const bool has_limit =
      std::ranges::any_of(followed_, [](const Followed& followed) { return followed.stream.until != kAll; });
  bool has_more = true;
  for (std::size_t inputs = 0; inputs < kInputsPerSlice && has_more;) {
    const std::size_t events = std::ranges::any_of(followed_, wants_more)
                                   ? replayer_->step(has_limit ? 1 : Replayer::kRowsPerStep)
                                   : 0;
    inputs += events;
    has_more = events != 0;
  }
  send();
  for (const Followed& followed : followed_) {
    if (!has_more && wants_more(followed) && followed.stream.until != kAll)
      throw MissingRows(
          fmt::format("{} gives fewer rows of {} than the project has had; are its plug-ins the same?",
                      folder_, followed.stream.target.stream));
  }
  return has_more;
}

void OutputBackfill::end(bool is_end_of_input) {
  replayer_->end(is_end_of_input);
  send();
}

std::shared_ptr<Channel> channel_within_thread() {
  const auto unused_waker = std::make_shared<EventCount>();
  return std::make_shared<Channel>(ChannelSize{}, unused_waker, unused_waker);
}

}  // namespace weir
