#include "runtime/worker/catch_up.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace weir {

namespace {

// A few milliseconds of work.
constexpr std::size_t kMaxSlicesOnWorker = 8;

}  // namespace

std::uint64_t rows_of(const ChannelTarget& target, const Executor& executor) {
  const auto stream = executor.plan().find_stream(target.stream);
  return stream ? executor.graph().stream(*stream).counts().in(target.numbering) : 0;
}

CatchUp::CatchUp(std::list<OutputChannel> outputs, const ProjectInstance& instance,
                 std::shared_ptr<Waker> worker)
    : outputs_(std::move(outputs)),
      instance_(instance),
      journal_(*instance.journal()),
      worker_(std::move(worker)) {
  for (const OutputChannel& output : outputs_) {
    for (const ChannelTarget& target : output.targets)
      pins_.push_back(instance.journal()->pin(target.stream, *target.after, target.numbering));
  }
}

std::shared_ptr<Channel> CatchUp::first_full() const {
  const auto full = std::ranges::find_if(outputs_, &Channel::is_full, &OutputChannel::channel);
  return full == outputs_.end() ? nullptr : full->channel;
}

void CatchUp::start_backfill() {
  std::vector<OutputBackfill::Stream> streams;
  for (const OutputChannel& output : outputs_) {
    for (const ChannelTarget& target : output.targets) streams.push_back({target, output.channel});
  }
  const JournalHandle& journal_handle = journal_.journal_handle();
  backfill_.emplace(journal_handle, std::move(streams));
  std::size_t index = 0;
  for (OutputChannel& output : outputs_) {
    for (ChannelTarget& target : output.targets) {
      const std::uint64_t first = backfill_->position(index++);
      if (first != *target.after)
        journal_handle.log.error(fmt::format("a reader of {}/{} misses {}, which the journal no longer has",
                                             journal_handle.project, target.stream,
                                             counted(first - *target.after, "row")));
      target.after = first;
    }
    announce_start(output, journal_.run_id());
  }
}

bool CatchUp::replay(std::size_t max_slices) {
  if (!backfill_) start_backfill();
  for (std::size_t i = 0; i < until_.size(); ++i) backfill_->stream(i).until = until_[i];
  for (; max_slices != 0 && !is_cancelled_ && !first_full(); --max_slices) {
    if (!backfill_->run_some()) return true;
  }
  return false;
}

// The readers have received all that the journal can reproduce, and continue from the project's own row
// numbers.
void CatchUp::renumber_readers(const MissingRows& missing) {
  if (!journal_.accepts_loss())
    throw Error(fmt::format("{}\n  hint: to go on with the rows that it gives, start once with --accept-loss",
                            missing.what()));
  journal_.journal_handle().log.warning(missing.what());
  for (OutputChannel& output : outputs_) {
    for (ChannelTarget& target : output.targets) target.after = rows_of(target, instance_.executor());
    announce_start(output, journal_.run_id());
  }
}

bool CatchUp::replay_or_start_job() {
  if (job_.is_started()) is_close_ = job_.take_result();
  if (first_full()) return false;
  until_.clear();
  for (const OutputChannel& output : outputs_) {
    for (const ChannelTarget& target : output.targets)
      until_.push_back(rows_of(target, instance_.executor()));
  }
  if (is_close_ && replay(kMaxSlicesOnWorker)) return true;
  job_.start([this] { return replay(SIZE_MAX); }, worker_);
  return false;
}

std::list<OutputChannel> CatchUp::advance() {
  if (outputs_.empty() || job_.is_running()) return {};
  try {
    if (!replay_or_start_job()) return {};
  } catch (const MissingRows& missing) {
    renumber_readers(missing);
  }
  // Freeing a large state takes long too.
  job_.start([this] { return backfill_.reset(), true; }, worker_);
  return std::exchange(outputs_, {});
}

std::list<OutputChannel> CatchUp::cancel() {
  is_cancelled_ = true;
  job_ = {};
  return std::exchange(outputs_, {});
}

}  // namespace weir
