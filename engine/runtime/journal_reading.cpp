#include "runtime/journal_reading.hpp"

namespace weir {

namespace {

JournalHandle with_log(const JournalHandle& handle, Log& log) {
  return {handle.folder, handle.project, handle.registry, handle.stores, log};
}

}  // namespace

JournalReading::JournalReading(Worker& worker, RunningProject& project, std::stop_token stop, Log& warnings)
    : worker_(worker),
      stop_(std::move(stop)),
      log_(project.instance().log()),
      journal_handle_(with_log(project.journal()->journal_handle(), warnings)),
      now_(project.executor().now()),
      pin_(project.journal()->writer().retention().pin_all()) {
  // A checkpoint that is under way may already have chosen what to trim.
  project.journal()->await_checkpoint();
}

ReplayWatch JournalReading::watch() const {
  return [this, logged = logged_progress(worker_.name(), log_)](double share) {
    if (stop_.stop_requested()) throw ProjectBusy("the deploy is given up, as the projects are stopping");
    worker_.show_rebuilt_share(share);
    logged(share);
  };
}

std::shared_ptr<Rebuild> JournalReading::rebuild(const CompiledProject& next, std::vector<plan::NodeId> nodes,
                                                 RebuildPolicy policy) const {
  auto started = std::make_shared<Rebuild>(journal_handle_, next, std::move(nodes), now_, policy);
  started->catch_up(watch());
  return started;
}

OutputChanges JournalReading::compare(const CompiledProject& next,
                                      const std::set<std::string>& streams) const {
  return compare_recent_output(journal_handle_, next, streams, now_, watch());
}

}  // namespace weir
