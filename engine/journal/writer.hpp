#pragma once

#include <set>
#include <thread>

#include "journal/events.hpp"
#include "journal/folder.hpp"
#include "journal/options.hpp"
#include "operators/saved_state.hpp"

namespace weir::journal {

/// Adds to a project's journal. It belongs to one thread at a time, and writes checkpoints on another. Times
/// are the wall clock's.
class Writer {
 public:
  /// Cuts off a torn tail, and logs that.
  Writer(Folder folder, const Survey& survey, const Options& options, Nanos now, Log& log);

  const Folder& folder() const { return folder_; }
  std::uint64_t segment() const { return segment_->number(); }

  /// What is added here, and all changes to marks, outlast a crash from the next `commit` on, together.
  EventWriter& events() { return events_; }
  const Marks& marks() const { return marks_; }
  /// One of zeros, if there is none.
  const Mark& mark(const std::string& name) const;
  /// Valid until the next `commit`.
  Mark& change(const std::string& name);
  /// Grows with each commit.
  std::uint64_t commits() const { return commits_; }

  std::size_t uncommitted_bytes() const { return events_.bytes().size(); }
  bool has_uncommitted() const { return !events_.bytes().empty() || !changed_.empty(); }
  /// After a failure it fails every time, as nothing is known of what the disk has.
  void commit() { commit(options_.syncs); }
  /// Whatever the options say.
  void commit_and_sync() { commit(true); }

  /// kEndOfTime if nothing has happened since the last.
  Nanos checkpoint_due() const;
  /// Of the state after all events so far, with how many rows each stream has had. A checkpoint that cannot
  /// be written is only logged, as the journal has all that it says.
  void checkpoint(SavedState state, const std::map<std::string, std::uint64_t>& stream_rows, Nanos now);
  void await_checkpoint() { checkpointing_ = {}; }

 private:
  void commit(bool syncs);
  template <class Work>
  void until_first_failure(const Work& work);

  Folder folder_;
  Options options_;
  Log& log_;
  Marks marks_;
  std::set<std::string> changed_;
  EventWriter events_;
  std::string payload_;
  std::unique_ptr<SegmentWriter> segment_;
  std::uint64_t commits_ = 0;
  std::exception_ptr failure_;

  std::uint64_t bytes_since_checkpoint_;
  Nanos last_checkpoint_;
  std::jthread checkpointing_;
};

}  // namespace weir::journal
