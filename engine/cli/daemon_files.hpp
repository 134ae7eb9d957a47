// Keeps the commands that take a daemon's config from writing to what the daemon has.
#pragma once

#include <string>
#include <vector>

#include "runtime/config/topology.hpp"

namespace weir::cli {

/// The journal, modules, sources and sinks of a config.
class DaemonFiles {
 public:
  DaemonFiles(const Config& config, FileSystem& files);

  /// Throws a diagnostic for one of those.
  void check_can_write(const std::string& path) const;

 private:
  FileSystem& files_;
  std::optional<Storage> storage_;
  std::vector<std::string> paths_;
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

/// Gives the config a sink for each `--out PROJECT/STREAM=FILE`, in place of its own.
void replace_sinks(Config& config, const std::vector<std::string>& outputs, const DaemonFiles& daemon_files);

}  // namespace weir::cli
