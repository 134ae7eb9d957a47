// Appends to a project's journal, which is its write-ahead log, and takes its checkpoints.
#pragma once

#include <thread>

#include "journal/events.hpp"
#include "journal/folder.hpp"
#include "journal/options.hpp"
#include "project/executor.hpp"

namespace weir::journal {

/// A writer belongs to one thread at a time, and writes checkpoints on a background thread. All times are
/// wall times.
class Writer {
 public:
  /// Makes the frames that `scan` has found durable. A torn tail stays until the first commit, so that a
  /// start that finds corruption has changed nothing.
  Writer(Folder folder, const FolderScan& scan, const Options& options, Nanos now, Log& log);

  const Options& options() const { return options_; }
  std::uint64_t segment() const { return segment_number_; }
  Retention& retention() { return retention_; }

  /// The next `commit` makes these events and all changes to marks durable, atomically.
  EventWriter& events() { return events_; }
  const Marks& marks() const { return marks_; }
  /// Returns a mark of zeros if there is none with that name.
  const Mark& mark(const std::string& name) const;
  /// Returns the mark for writing, and creates it if need be. The reference is valid until the next `commit`.
  Mark& change_mark(const std::string& name);
  /// The memory used by expiring marks as of the last commit. Clients can add such marks without bound.
  std::size_t expiring_bytes() const { return expiring_bytes_; }
  /// Scans all the marks, so it does nothing if it last ran less than a second ago.
  void forget_expired_marks(Nanos now);

  /// A counter that grows with each commit and checkpoint.
  std::uint64_t commits() const { return commits_; }
  std::size_t uncommitted_bytes() const { return events_.bytes().size(); }
  bool has_uncommitted() const { return !events_.bytes().empty() || !changed_.empty() || !segment_; }
  /// Makes the next commit sync to disk, whatever the options say.
  void require_sync() { must_sync_ = true; }
  /// From now on, each frame with events has a kWallTimeMark, so that a replay can tell the age of its rows.
  void stamp_frames() { stamps_frames_ = true; }
  /// After one failure, every later commit fails too, as the project has run input steps that the disk lacks.
  void commit();
  /// Commits changes that the project has not acted on yet. If the disk has no room, it discards them and
  /// throws AppendFailed, and later commits may succeed.
  void commit_or_discard();

  /// When the next checkpoint is due, or kEndOfTime if nothing has happened since the last one.
  Nanos checkpoint_due() const;
  /// Makes a checkpoint due at once.
  void request_checkpoint() { last_checkpoint_ = kNoTime; }
  /// Saves the executor, which must have run all the events so far. A failure to write the checkpoint is only
  /// logged, as replaying the journal yields the same state.
  void checkpoint(const Executor& executor, Nanos now);
  void await_checkpoint() { checkpointing_ = {}; }

 private:
  void cut_torn_tail();
  void write_frame();
  void discard_uncommitted();
  [[noreturn]] void fail_permanently(const Error& error);
  void start_segment(Nanos now);

  Folder folder_;
  Options options_;
  Log& log_;
  Retention retention_;
  Marks marks_;
  /// The previous values of the marks that have changed since the last commit.
  Marks changed_;
  std::size_t expiring_bytes_ = 0;
  Nanos last_expiry_sweep_ = 0;
  EventWriter events_;
  std::uint64_t segment_number_;
  /// The size of the last segment at start-up, without any torn tail.
  std::uint64_t recovered_size_;
  /// Null until the first commit.
  std::unique_ptr<SegmentWriter> segment_;
  std::uint64_t commits_ = 0;
  bool must_sync_ = false;
  bool stamps_frames_ = false;
  std::exception_ptr failure_;
  std::uint64_t bytes_since_checkpoint_;
  Nanos last_checkpoint_;
  std::jthread checkpointing_;
};

}  // namespace weir::journal
