// The copy of a project's code and settings that its journal stores.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/io/file.hpp"
#include "schema/schema.hpp"

namespace weir::journal {

/// Everything that a project is compiled from, so that it can be compiled again even if its files change.
struct ProjectCode {
  using Texts = std::map<std::string, std::string>;

  /// How this code relates to the config file, which decides what a restart runs.
  struct Origin {
    bool is_deployed = false;
    /// The paths of the config's own files for the project, relative to the config's folder, and a hash of
    /// their texts. The list is empty if the config does not have the project.
    std::vector<std::string> config_files = {};
    std::uint64_t config_hash = 0;
    /// The keys that deploys have set, as `parameter:NAME`, `binding:NAME` and `setting:KEY`. All other keys
    /// come from the config.
    std::set<std::string> given = {};
    /// The values that the config had, under keys of the same form. A key that is later edited in the config
    /// overrides the deployed value.
    Texts config_keys = {};
  };

  std::string module;
  /// The texts of the source files, by path.
  Texts files;
  std::vector<std::string> module_path;
  /// The store names that a STORE clause may use.
  std::vector<std::string> stores;
  Texts parameters;
  Texts bindings;
  Texts settings;
  /// The schemas of other projects' streams whose columns this project captures, by URI.
  std::map<std::string, Schema> captured;
  Origin origin;
  /// Whether release 0.3.0 recorded the code. Its windows placed a late row by the clock.
  bool is_of_release_0_3 = false;

  std::string encoded() const;
  static ProjectCode decode(std::string_view bytes);
};

/// Returns a file system that reads from `files`, and copies each file that is opened into `texts`.
std::unique_ptr<FileSystem> recording_file_system(FileSystem& files, ProjectCode::Texts& texts);
/// Returns a read-only file system that holds only `texts`.
std::unique_ptr<FileSystem> file_system_of(const ProjectCode::Texts& texts);
/// Returns one that holds the code's files, and also the standard modules of `files`, which are last on the
/// module path.
std::unique_ptr<FileSystem> file_system_of(const ProjectCode& code, FileSystem& files);

}  // namespace weir::journal
