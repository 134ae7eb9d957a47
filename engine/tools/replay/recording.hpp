// The journals in a daemon's data folder, with the code to replay them through.
#pragma once

#include <optional>
#include <set>

#include "runtime/config/topology.hpp"
#include "runtime/durability/journal_handle.hpp"

namespace weir::tools {

/// A Recording only reads the data folder, so the daemon may be running.
class Recording {
 public:
  /// `config` is the daemon's config. Throws a diagnostic if nothing was recorded.
  Recording(Config config, FileSystem& files, Log& log);

  /// Replays the `changed` projects through new code. `projects` is an edited copy of `config().projects`.
  void change_code(std::vector<ProjectConfig> projects, std::set<ProjectId> changed);
  /// If a deploy has removed the stream `PROJECT/STREAM`, takes its columns from the last code that had it.
  void find_removed_stream(const std::string& stream);

  /// The daemon's config, with only the projects that have a journal, and with no sources or sinks.
  const Config& config() const { return config_; }
  const Topology& topology() const { return topology_; }
  JournalHandle journal_handle(ProjectId project) const;
  /// The latest recorded code, or the earlier code that `find_removed_stream` has chosen.
  const CompiledProject& recorded(ProjectId project) const { return recorded_[project]; }
  /// The project's new code, or nothing if it runs as it was recorded. Throws a diagnostic if the project is
  /// downstream of a changed one.
  std::optional<CompiledProject> changed(ProjectId project) const;

 private:
  FileSystem& files_;
  Log& log_;
  Config config_;
  Topology topology_;
  std::vector<CompiledProject> recorded_;
  std::set<ProjectId> changed_;
};

}  // namespace weir::tools
