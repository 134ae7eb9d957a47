// A config's data_dir, which holds the journals of all its projects.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "runtime/durability/input_journal.hpp"

namespace weir {

std::string folder_of_project(const std::string& project, const Config& config);
/// The projects that have a journal under the config's data_dir.
std::vector<std::string> recorded_projects(const Config& config, Disk& disk);
JournalHandle journal_handle_of(const std::string& project, const Config& config, std::shared_ptr<Disk> disk,
                                Log& log);
/// Returns the code that ran last, or null if the journal has none.
std::shared_ptr<const journal::ProjectCode> latest_code(const journal::FolderScan& scan);

/// Locks data_dir, so that only one daemon or runtime uses it.
class DataFolder {
 public:
  /// Reads all that recovery needs before it changes anything, and throws an Error for corruption or a later
  /// format version. Then puts deployed code into the config.
  DataFolder(Config& config, std::shared_ptr<Disk> disk, FileSystem& files, Log& log);

  std::unique_ptr<InputJournal> open(const std::string& project);
  const Config& config() const { return config_; }
  /// Renames the journal folder of an undeployed project, and returns its new path.
  std::string retire(const std::string& project);

 private:
  Config config_;
  std::shared_ptr<Disk> disk_;
  Log& log_;

  std::shared_ptr<void> lock_;
  std::map<std::string, journal::FolderScan> scans_;
};

/// Opens the config's data_dir on the local disk. Returns null if the config has none.
std::unique_ptr<DataFolder> open_data_folder(Config& config, bool accepts_loss, FileSystem& files, Log& log);
/// Like compile_topology, but an error has a hint for each project with deployed code: the user cannot
/// undeploy that code, because nothing starts.
Topology compile_with_deployed(const Config& config, FileSystem& files, Log& log);

}  // namespace weir
