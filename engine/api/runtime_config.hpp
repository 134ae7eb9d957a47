// Turns the ProjectSpecs and RuntimeOptions of a runtime into a Config.
#pragma once

#include "runtime/config/config.hpp"
#include "weir/runtime.hpp"

namespace weir::detail {

/// A project's `sql` becomes a module with a made-up path, which only `modules_of` can read.
ProjectConfig config_of(const ProjectSpec& project);
Config config_of(const std::vector<ProjectSpec>& projects);
/// Like `config_of`, but it also removes those settings of the running project that `project` leaves unset.
ProjectConfig revision_of(const ProjectSpec& project);

/// Returns the local files, plus the modules that the projects give as text. So such a module is compiled,
/// journalled and compared with the journal like any other.
std::unique_ptr<FileSystem> modules_of(const std::vector<ProjectSpec>& projects);

/// Adds the options to the config, and prepares it. Throws if a runtime cannot run it.
Config with_options(Config config, const RuntimeOptions& options, std::string_view standard_modules);

}  // namespace weir::detail
