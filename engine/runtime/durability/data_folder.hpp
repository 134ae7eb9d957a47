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
/// What ran last. Null if nothing has.
std::shared_ptr<const journal::ProjectCode> latest_code(const journal::FolderScan& survey);

/// A config's data_dir, which one daemon has to itself.
class DataFolder {
 public:
  /// Reads all that recovery needs before it changes anything, and throws an Error for damage or a later
  /// format. Then puts what was deployed into the config. `drops` are for projects whose code has been
  /// edited: each is as for a deploy, after `PROJECT/` if there are several.
  DataFolder(Config& config, std::shared_ptr<Disk> disk, FileSystem& files, Log& log,
             std::vector<std::string> drops = {});

  std::unique_ptr<InputJournal> open(const std::string& project);
  std::vector<std::string> drops_for(const std::string& project) const;
  /// Moves the journal of a project that has ended out of the way, and gives where to.
  std::string retire(const std::string& project);

 private:
  Config config_;
  std::shared_ptr<Disk> disk_;
  Log& log_;
  std::vector<std::string> drops_;
  std::shared_ptr<void> lock_;
  std::map<std::string, journal::FolderScan> surveys_;
};

}  // namespace weir
