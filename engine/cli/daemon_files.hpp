// Stops commands that take a daemon's config, such as `weir run` and `weir replay`, from overwriting that
// daemon's files and shared tables.
#pragma once

#include <string>
#include <vector>

#include "base/io/file_pattern.hpp"
#include "runtime/config/topology.hpp"

namespace weir::cli {

/// The files that belong to a daemon's config: its journal, modules, sources and sinks.
class DaemonFiles {
 public:
  DaemonFiles(const Config& config, FileSystem& files);

  /// Throws a diagnostic if `path`, which may be a FilePattern, is one of the daemon's files.
  void check_can_write(const std::string& path) const;

 private:
  std::optional<Storage> storage_;
  FileUses uses_;
};

/// A shared lock on a config's file, by which other commands know that a daemon is serving it.
class ConfigLock {
 public:
  explicit ConfigLock(const std::string& path);
  ConfigLock(const ConfigLock&) = delete;
  ConfigLock& operator=(const ConfigLock&) = delete;
  ~ConfigLock();

  void take() const;
  bool is_held_elsewhere() const;

 private:
  int descriptor_;
};

/// Throws a diagnostic if a run over files would write to the sinks or shared tables of a daemon.
void refuse_if_served(const Config& config, const Topology& topology);

/// Replaces the config's sinks with one for each `--out PROJECT/STREAM=FILE`.
void replace_sinks(Config& config, const std::vector<std::string>& outputs, const DaemonFiles& daemon_files);

}  // namespace weir::cli
