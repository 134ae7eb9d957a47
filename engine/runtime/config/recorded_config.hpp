// Converts between a project's config and the ProjectCode in its journal, and decides which wins on a
// restart.
#pragma once

#include <memory>
#include <string>

#include "journal/project_code.hpp"
#include "runtime/config/config.hpp"

namespace weir {

/// Fills in the rest of `code` from the config. Compiling has already set its files and captures.
void complete_code(journal::ProjectCode& code, const Config& config, ProjectId project);
ProjectConfig config_of(const std::string& project, const std::shared_ptr<const journal::ProjectCode>& code);

/// Returns `change`, plus the parameters, bindings and settings of `base` that it does not set itself. An
/// empty binding or setting removes the one in `base`. A parameter is dropped if the new module lacks it.
ProjectConfig revised(const ProjectConfig& base, ProjectConfig change, FileSystem& files);
/// Returns the origin of code that is deployed over `running`, which is null for a new project.
journal::ProjectCode::Origin origin_after_deploy(const journal::ProjectCode* running,
                                                 const ProjectConfig& change);

/// Stops a restart from adding the config's keys to `deployed`, a new project that replaces one of the
/// config's.
void forget_config_keys(ProjectConfig& deployed);

/// Puts deployed code into the config, unless the config's own code for the project has since been edited or
/// removed.
void restore_deployed(Config& config, const std::string& project,
                      const std::shared_ptr<const journal::ProjectCode>& recorded, FileSystem& files);

/// Whether the user has changed nothing between the two versions, so that only an upgrade of Weir sets them
/// apart.
bool differs_only_in_standard_modules(const journal::ProjectCode& a, const journal::ProjectCode& b);

}  // namespace weir
