#pragma once

#include <thread>

#include "journal/events.hpp"
#include "journal/folder.hpp"
#include "journal/options.hpp"
#include "project/executor.hpp"

namespace weir::journal {

/// Adds to a project's journal. It belongs to one thread at a time, and writes checkpoints on another. Times
/// are the wall clock's.
class Writer {
 public:
  /// Makes the frames that the survey has found durable. A torn tail stays until the first commit, so that a
  /// start that finds damage has changed nothing.
  Writer(Folder folder, const FolderScan& survey, const Options& options, Nanos now, Log& log);

  const Options& options() const { return options_; }
  std::uint64_t segment() const { return segment_number_; }
  Retention& retention() { return retention_; }

  /// What is added here, and all changes to marks, outlast a crash from the next `commit` on, together.
  EventWriter& events() { return events_; }
  const Marks& marks() const { return marks_; }
  /// One of zeros, if there is none.
  const Mark& mark(const std::string& name) const;
  /// Valid until the next `commit`.
  Mark& change(const std::string& name);
  /// The memory of the marks that expire, which clients can add without bound. It is as of the last commit.
  std::size_t expiring_bytes() const { return expiring_bytes_; }
  /// It goes through all the marks, and so does nothing within a second of the last time.
  void forget_expired_marks(Nanos now);

  /// Grows with each commit.
  std::uint64_t commits() const { return commits_; }
  std::size_t uncommitted_bytes() const { return events_.bytes().size(); }
  bool has_uncommitted() const { return !events_.bytes().empty() || !changed_.empty() || !segment_; }
  /// Has the next commit wait for the disk, whatever the options say.
  void require_sync() { must_sync_ = true; }
  /// After a failure it fails every time, as the project has run inputs that the disk lacks.
  void commit();
  /// For changes that the project has not acted on yet. If the disk has no room for them, it forgets them and
  /// throws Unwritten, and later commits may succeed.
  void commit_or_discard();

  /// kEndOfTime if nothing has happened since the last checkpoint.
  Nanos checkpoint_due() const;
  /// Makes a checkpoint due at once.
  void request_checkpoint() { last_checkpoint_ = kNoTime; }
  /// Saves the machine, which has run all the events so far. A checkpoint that cannot be written is only
  /// logged, as the journal has all that it says.
  void checkpoint(const Executor& executor, Nanos now);
  void await_checkpoint() { checkpointing_ = {}; }

 private:
  void cut_torn_tail();
  void write_frame();
  void discard_uncommitted();
  [[noreturn]] void fail_for_good(const Error& error);
  void start_segment(Nanos now);

  Folder folder_;
  Options options_;
  Log& log_;
  Retention retention_;
  Marks marks_;
  /// The marks that have changed since the last commit, as they were then.
  Marks changed_;
  std::size_t expiring_bytes_ = 0;
  Nanos last_expiry_sweep_ = 0;
  EventWriter events_;
  std::string payload_;
  std::uint64_t segment_number_;
  /// Of the last segment's whole frames, at the start.
  std::uint64_t recovered_size_;
  /// Null until the first commit.
  std::unique_ptr<SegmentWriter> segment_;
  std::uint64_t commits_ = 0;
  bool must_sync_ = false;
  std::exception_ptr failure_;
  std::uint64_t bytes_since_checkpoint_;
  Nanos last_checkpoint_;
  std::jthread checkpointing_;
};

}  // namespace weir::journal
