#include "journal/writer.hpp"

#include <utility>

#include <fmt/core.h>

#include "base/exceptions.hpp"
#include "base/text.hpp"
#include "project/state_format.hpp"

namespace weir::journal {

Writer::Writer(Folder folder, const Survey& survey, const Options& options, Nanos now, Log& log)
    : folder_(std::move(folder)),
      options_(options),
      log_(log),
      marks_(survey.marks),
      bytes_since_checkpoint_(survey.bytes_since_checkpoint),
      last_checkpoint_(now) {
  Disk& disk = folder_.disk();
  disk.make_folder(folder_.path());
  for (const std::string& name : disk.names_in(folder_.path())) {
    if (name.ends_with(kUnfinishedEnding)) disk.remove(folder_.path() + "/" + name);
  }
  // A process that was killed may have left names that are not on the disk yet.
  disk.sync_folder(folder_.path());
  const std::uint64_t number = std::max<std::uint64_t>(survey.last_segment, 1);
  const std::string path = folder_.segment_path(number);
  const std::uint64_t size =
      survey.last_segment != 0 ? survey.last_size : SegmentWriter::create(disk, path, {1, 0, now});
  if (const std::uint64_t torn = *disk.size_of(path) - size; torn != 0)
    log.warning(fmt::format("{}: a torn tail of {} is cut off; nothing in it was acknowledged", path,
                            counted(torn, "byte")));
  segment_ = std::make_unique<SegmentWriter>(disk, path, number, size);
}

const Mark& Writer::mark(const std::string& name) const {
  static const Mark none;
  const auto found = marks_.find(name);
  return found == marks_.end() ? none : found->second;
}

Mark& Writer::change(const std::string& name) {
  changed_.insert(name);
  return marks_[name];
}

template <class Work>
void Writer::until_first_failure(const Work& work) {
  if (failure_) std::rethrow_exception(failure_);
  try {
    work();
  } catch (const Error& error) {
    failure_ = std::make_exception_ptr(Error(fmt::format(
        "{}\n  hint: the project has stopped, and has lost nothing that it acknowledged. Once the disk "
        "is in order, start the daemon again",
        error.what())));
    std::rethrow_exception(failure_);
  }
}

void Writer::commit(bool syncs) {
  if (!has_uncommitted()) return;
  std::string marks;
  BinaryWriter out(marks);
  for (const std::string& name : changed_) write_mark(out, name, marks_.at(name));
  payload_.clear();
  BinaryWriter(payload_).text(marks);
  payload_ += events_.bytes();
  until_first_failure([&] { segment_->commit(payload_, syncs); });
  bytes_since_checkpoint_ += payload_.size();
  changed_.clear();
  events_.clear();
  ++commits_;
}

Nanos Writer::checkpoint_due() const {
  if (bytes_since_checkpoint_ == 0) return kEndOfTime;
  return bytes_since_checkpoint_ >= options_.checkpoint_size
             ? kNoTime
             : shifted(last_checkpoint_, options_.checkpoint_interval);
}

void Writer::checkpoint(SavedState state, const std::map<std::string, std::uint64_t>& stream_rows,
                        Nanos now) {
  commit();
  await_checkpoint();
  const std::uint64_t number = segment_->number() + 1;
  until_first_failure([&] {
    segment_->sync();
    const std::string path = folder_.segment_path(number);
    const std::uint64_t size = SegmentWriter::create(folder_.disk(), path, {number, segment_->size(), now});
    segment_ = std::make_unique<SegmentWriter>(folder_.disk(), path, number, size);
  });
  bytes_since_checkpoint_ = 0;
  last_checkpoint_ = now;
  ++commits_;

  std::erase_if(marks_,
                [&](const auto& mark) { return mark.second.expiry != 0 && mark.second.expiry < now; });
  for (const auto& [path, rows] : stream_rows) marks_[stream_mark(path)].rows = rows;
  const auto trim_before = options_.keep ? std::optional(shifted(now, -*options_.keep)) : std::nullopt;
  checkpointing_ = std::jthread(
      [this, trim_before, state = std::move(state), checkpoint = Checkpoint{number, marks_}]() mutable {
        try {
          checkpoint.state = encode_state(std::exchange(state, {}));
          folder_.write(checkpoint);
          folder_.tidy(trim_before);
        } catch (...) {
          log_.warning("a checkpoint has failed, so recovery will take longer: " +
                       message_of(std::current_exception()));
        }
        checkpoint = {};
      });
}

}  // namespace weir::journal
