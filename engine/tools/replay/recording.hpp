#pragma once

#include <optional>
#include <set>

#include "cli/daemon_files.hpp"
#include "cli/job.hpp"
#include "runtime/durability/journal_handle.hpp"

namespace weir::cli {

/// What a daemon has recorded under a config's data_dir, and what the command line would run in its place.
/// It only reads, so the daemon may be running.
class Recording {
 public:
  Recording(const Arguments& arguments, FileSystem& files, Log& log);

  /// Its projects are those with a journal, as the command line has changed them. It has no connectors.
  const Job& job() const { return job_; }
  Archive archive(ProjectId project) const;
  /// The latest, unless only earlier code has a stream that --out names.
  const CompiledProject& recorded(ProjectId project) const { return recorded_[project]; }
  /// Nothing if the project runs as it was recorded. Throws a diagnostic if it is downstream of a changed
  /// one.
  std::optional<CompiledProject> changed(ProjectId project) const;
  const DaemonFiles& daemon_files() const { return *daemon_files_; }

 private:
  void change_projects(const Arguments& arguments);
  void go_back_for(const std::string& stream);

  FileSystem& files_;
  Log& log_;
  Job job_;
  std::vector<CompiledProject> recorded_;
  std::set<ProjectId> changed_;
  std::optional<DaemonFiles> daemon_files_;
};

}  // namespace weir::cli
