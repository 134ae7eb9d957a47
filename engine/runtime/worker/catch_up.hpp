// Brings readers that are behind up to date from the journal, off the worker's thread.
#pragma once

#include <list>

#include "runtime/background_job.hpp"
#include "runtime/durability/output_backfill.hpp"
#include "runtime/worker/output_channel.hpp"
#include "runtime/worker/project_instance.hpp"

namespace weir {

/// The project runs on meanwhile. The replay runs in the background until a channel is full, or it has the
/// rows that the project had when it began. The worker replays only the last few input steps itself, so that
/// no row can come between those and the live ones. Only the worker may call it.
class CatchUp {
 public:
  CatchUp(std::list<OutputChannel> outputs, const ProjectInstance& instance, std::shared_ptr<Waker> worker);
  CatchUp(const CatchUp&) = delete;
  CatchUp& operator=(const CatchUp&) = delete;
  ~CatchUp() { is_cancelled_ = true; }

  /// Takes the next step. All input steps so far must be committed. Returns the outputs once they have all
  /// the rows, and until then none.
  std::list<OutputChannel> advance();
  /// Whether `advance` has returned the outputs, and the replay's memory has been freed.
  bool is_over() const { return outputs_.empty() && !job_.is_running(); }
  /// A channel whose reader holds the replay back, if any.
  std::shared_ptr<Channel> full_channel() const { return job_.is_running() ? nullptr : first_full(); }
  /// Waits for the background job. Returns whether there is one.
  bool await_job() const { return job_.wait(); }
  /// Stops the replay, and returns the outputs as they are.
  std::list<OutputChannel> cancel();

 private:
  std::shared_ptr<Channel> first_full() const;
  /// Returns whether the outputs have all the rows.
  bool replay_or_start_job();
  void start_backfill();
  /// Returns whether it has reached `until_`.
  bool replay(std::size_t max_slices);
  void renumber_readers(const MissingRows& missing);

  std::list<OutputChannel> outputs_;
  const ProjectInstance& instance_;
  const InputJournal& journal_;
  std::shared_ptr<Waker> worker_;
  /// These keep a checkpoint from trimming what is being replayed.
  std::vector<std::shared_ptr<journal::RetentionPin>> pins_;
  /// For each target, the stream's count when the worker last looked.
  std::vector<std::uint64_t> until_;
  std::optional<OutputBackfill> backfill_;
  bool is_close_ = false;
  std::atomic<bool> is_cancelled_ = false;
  BackgroundJob<bool> job_;
};

/// The count of the target's stream, or 0 if the code has no such stream.
std::uint64_t rows_of(const ChannelTarget& target, const Executor& executor);

}  // namespace weir
