// Gives the changed statements of new code their history, by running the journal through that code.
#pragma once

#include "runtime/durability/replay_progress.hpp"
#include "runtime/durability/replayer.hpp"

namespace weir {

/// The new code runs in an executor of its own, which has no subscriber and reaches no store. The project may
/// run on meanwhile, as only `finish` needs it to stand still.
class Rebuild {
 public:
  /// `wanted` are the nodes of `next` that lack their state, and `now` is the project's clock.
  Rebuild(JournalHandle journal_handle, const CompiledProject& next, std::vector<plan::NodeId> wanted,
          Nanos now, RebuildPolicy policy);

  /// Whether the journal lacks input that the nodes need. Under RebuildPolicy::Exact, a diagnostic is thrown
  /// instead.
  bool is_short() const { return is_short_; }
  /// Runs the journal until little of it is left.
  void catch_up(const ReplayWatch& watch);
  /// Warns of the columns that the rows so far have lacked, or falls short if one cannot be left out, or if
  /// their TIME was computed in another way.
  void check_columns();
  /// Runs the rest. All the input steps of `project` must be committed, except for running its waiting rows.
  const Executor& finish(const Executor& project);

 private:
  void run_to_end(const ReplayWatch& watch);

  void fall_short(const std::string& why);

  JournalHandle journal_handle_;
  CompiledProject next_;
  std::vector<plan::NodeId> wanted_;
  RebuildPolicy policy_;
  bool is_short_ = false;
  std::uint64_t first_segment_ = 0;
  std::optional<Replayer> replayer_;
};

/// Returns a watch that logs the progress of a rebuild every few seconds.
ReplayWatch logged_progress(const std::string& project, Log& log);

/// The paths of the streams and tables that these nodes' statements write.
std::set<std::string> targets_of(const plan::Plan& plan, const std::vector<plan::NodeId>& nodes);

/// Throws the diagnostic for nodes whose history is lacking.
[[noreturn]] void fail_short_history(const plan::Plan& plan, const std::vector<plan::NodeId>& nodes,
                                     std::string_view why);

}  // namespace weir
