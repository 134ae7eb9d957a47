#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/io/file.hpp"
#include "schema/schema.hpp"

namespace weir::journal {

/// All that a project is compiled from, so that it can be compiled again whatever has become of the files.
struct ProjectCode {
  using Texts = std::map<std::string, std::string>;

  /// How it stands to the config, which decides what a restart runs.
  struct Origin {
    bool is_deployed = false;
    /// The config's own files for the project, from the config's folder, and a hash of their texts. There are
    /// none if the config does not have the project.
    std::vector<std::string> config_files = {};
    std::uint64_t config_hash = 0;
    /// What deploys have set, as `parameter:NAME`, `binding:NAME` and `setting:KEY`. The rest is the
    /// config's.
    std::set<std::string> given = {};
    /// What the config had, by the same names. One that is edited there is the config's again.
    Texts config_keys = {};
  };

  std::string module;
  /// By their paths.
  Texts files;
  std::vector<std::string> module_path;
  /// The names that STORE may give.
  std::vector<std::string> stores;
  Texts parameters;
  Texts bindings;
  Texts settings;
  /// The streams of other projects whose columns it captures, by their URIs.
  std::map<std::string, Schema> captured;
  Origin origin;

  std::string encoded() const;
  static ProjectCode decode(std::string_view bytes);
};

/// Reads from `files`, and adds each file that is opened to `texts`.
std::unique_ptr<FileSystem> noting_texts(FileSystem& files, ProjectCode::Texts& texts);
/// Has only these.
std::unique_ptr<FileSystem> files_of(const ProjectCode::Texts& texts);

}  // namespace weir::journal
