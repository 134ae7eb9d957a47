#include "journal/writer.hpp"

#include <utility>

#include <fmt/core.h>

#include "base/assert.hpp"
#include "base/exceptions.hpp"
#include "base/text.hpp"
#include "base/time/clocks.hpp"

namespace weir::journal {
namespace {

constexpr std::size_t kMinCheckpointBuffer = std::size_t{4} << 20U;

std::size_t expiring_size_of(const std::string& name, const Mark& mark) {
  // A node of the map, and what malloc adds to it and to its two strings.
  constexpr std::size_t kOverhead = sizeof(Marks::value_type) + 80;
  return mark.expiry == 0 ? 0 : kOverhead + name.size() + mark.text.size();
}

}  // namespace

Writer::Writer(Folder folder, const FolderScan& scan, const Options& options, Nanos now, Log& log)
    : folder_(std::move(folder)),
      options_(options),
      log_(log),
      marks_(scan.marks),
      segment_number_(std::max<std::uint64_t>(scan.last_segment, 1)),
      recovered_size_(scan.last_size),
      bytes_since_checkpoint_(scan.bytes_since_checkpoint),
      last_checkpoint_(now) {
  for (const auto& [name, mark] : marks_) expiring_bytes_ += expiring_size_of(name, mark);
  forget_expired_marks(now);
  Disk& disk = folder_.disk();
  disk.make_folder(folder_.path());
  disk.make_private(folder_.path());
  for (const std::string& name : disk.names_in(folder_.path())) {
    if (name.ends_with(kTemporarySuffix)) disk.remove(folder_.path() + "/" + name);
  }
  // A killed process may have left directory entries that are not on the disk yet.
  disk.sync_folder(folder_.path());
  const std::string path = folder_.segment_path(segment_number_);
  if (scan.last_segment == 0) {
    recovered_size_ = SegmentWriter::create(disk, path, {1, 0, now});
    return;
  }
  // Linux marks pages clean when their sync fails. They can still be read, but only a new write stores them.
  disk.overwrite(path, scan.last_committed,
                 disk.read(path, scan.last_committed, scan.last_size - scan.last_committed));
}

void Writer::cut_torn_tail() {
  const std::string path = folder_.segment_path(segment_number_);
  if (const std::uint64_t torn = folder_.disk().size_of(path).value() - recovered_size_; torn != 0)
    log_.warning(fmt::format("{}: a torn tail of {} is cut off; no sink or reader has had a row of it", path,
                             counted(torn, "byte")));
  segment_ = std::make_unique<SegmentWriter>(folder_.disk(), path, segment_number_, recovered_size_);
}

const Mark& Writer::mark(const std::string& name) const {
  static const Mark none;
  const auto found = marks_.find(name);
  return found == marks_.end() ? none : found->second;
}

Mark& Writer::change_mark(const std::string& name) {
  Mark& mark = marks_[name];
  changed_.try_emplace(name, mark);
  return mark;
}

void Writer::fail_permanently(const Error& error) {
  failure_ = std::make_exception_ptr(Error(
      fmt::format("{}\n  hint: the project has stopped, and has lost nothing that it acknowledged. Once "
                  "the disk is in order, start the daemon again",
                  error.what())));
  std::rethrow_exception(failure_);
}

void Writer::write_frame() {
  WEIR_ASSERT(!failure_, "nothing is written to a journal after a failed write");
  if (!segment_) cut_torn_tail();
  if (!has_uncommitted()) return;
  if (stamps_frames_ && uncommitted_bytes() != 0) change_mark(kWallTimeMark).rows = wall_time();
  std::string marks;
  BinaryWriter out(marks);
  for (const auto& [name, before] : changed_) write_mark(out, name, marks_.at(name));
  std::string head;
  BinaryWriter(head).text(marks);
  const bool must_sync = std::exchange(must_sync_, false);
  segment_->commit(head, events_.bytes(), options_.syncs || must_sync);
  bytes_since_checkpoint_ += head.size() + events_.bytes().size();
  for (const auto& [name, before] : changed_)
    expiring_bytes_ += expiring_size_of(name, marks_.at(name)) - expiring_size_of(name, before);
  changed_.clear();
  events_.clear();
  ++commits_;
}

void Writer::commit() {
  if (failure_) std::rethrow_exception(failure_);
  try {
    write_frame();
  } catch (const Error& error) {
    fail_permanently(error);
  }
}

void Writer::discard_uncommitted() {
  for (auto& [name, before] : std::exchange(changed_, {})) marks_[name] = std::move(before);
  events_.clear();
}

void Writer::commit_or_discard() {
  if (failure_) std::rethrow_exception(failure_);
  try {
    write_frame();
  } catch (const AppendFailed&) {
    discard_uncommitted();
    throw;
  } catch (const Error& error) {
    fail_permanently(error);
  }
}

Nanos Writer::checkpoint_due() const {
  if (bytes_since_checkpoint_ == 0) return kEndOfTime;
  return bytes_since_checkpoint_ >= options_.checkpoint_size || last_checkpoint_ == kNoTime
             ? kNoTime
             : shifted(last_checkpoint_, options_.checkpoint_interval);
}

void Writer::start_segment(Nanos now) {
  WEIR_ASSERT(!has_uncommitted(), "a checkpoint comes between two frames of the journal");
  try {
    segment_->sync();
    const std::uint64_t number = segment_number_ + 1;
    const std::string path = folder_.segment_path(number);
    const std::uint64_t size = SegmentWriter::create(folder_.disk(), path, {number, segment_->size(), now});
    segment_ = std::make_unique<SegmentWriter>(folder_.disk(), path, number, size);
    segment_number_ = number;
  } catch (const Error& error) {
    fail_permanently(error);
  }
}

void Writer::forget_expired_marks(Nanos now) {
  if (now >= last_expiry_sweep_ && now - last_expiry_sweep_ < kSecond) return;
  last_expiry_sweep_ = now;
  std::erase_if(marks_, [&](const auto& entry) {
    const auto& [name, mark] = entry;
    if (mark.expiry == 0 || mark.expiry >= now || changed_.contains(name)) return false;
    expiring_bytes_ -= expiring_size_of(name, mark);
    return true;
  });
}

void Writer::checkpoint(const Executor& executor, Nanos now) {
  commit();
  await_checkpoint();
  start_segment(now);
  bytes_since_checkpoint_ = 0;
  last_checkpoint_ = now;
  ++commits_;
  forget_expired_marks(now);
  for (const auto& [path, rows] : executor.graph().stream_rows()) {
    Mark& mark = marks_[stream_mark(path)];
    WEIR_DEBUG_ASSERT(mark.rows <= rows, "a stream's row numbers never go back");
    mark.rows = rows;
  }

  // The state is streamed to the background thread. Up to half of it may be queued, so that a slow disk
  // seldom lengthens the pause.
  const auto state = std::make_shared<ChunkQueue>(std::max(executor.state_bytes() / 2, kMinCheckpointBuffer));
  const auto trim_before = options_.keep ? std::optional(shifted(now, -*options_.keep)) : std::nullopt;
  checkpointing_ =
      std::jthread([this, state, trim_before, number = segment_number_,
                    header = Folder::encode_checkpoint_header(segment_number_, marks_)]() mutable {
        try {
          folder_.write_checkpoint(number, std::exchange(header, {}), *state);
          folder_.prune(trim_before, retention_);
        } catch (...) {
          state->cancel();
          log_.warning("a checkpoint has failed, so recovery will take longer: " +
                       message_of(std::current_exception()));
        }
      });
  try {
    executor.save([&state](std::string chunk) { state->push(std::move(chunk)); });
  } catch (...) {
    state->cancel();
    throw;
  }
  state->finish();
}

}  // namespace weir::journal
