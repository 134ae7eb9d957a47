// Between a project's config and the code that its journal records.
#pragma once

#include <memory>
#include <string>

#include "journal/project_code.hpp"
#include "runtime/config/config.hpp"

namespace weir {

/// `code` has the files and captures that compiling has used, and is given the rest.
void complete_code(journal::ProjectCode& code, const Config& config, ProjectId project);
ProjectConfig config_of(const std::string& project, const std::shared_ptr<const journal::ProjectCode>& code);

/// `change`, with the parameters, bindings and settings of `base` that it does not give itself. An empty
/// binding or setting removes one, and so does a module that lacks the parameter.
ProjectConfig revised(const ProjectConfig& base, ProjectConfig change, FileSystem& files);
/// Of code that is deployed over `running`, which is null for a new project.
journal::ProjectCode::Origin origin_after_deploy(const journal::ProjectCode* running,
                                                 const ProjectConfig& change);

/// For a project that is deployed anew in place of one of the config: a restart adds none of the config's
/// keys.
void forget_config_keys(ProjectConfig& deployed);

/// Puts code that was deployed into the config, unless the config's own has been edited or removed since.
void restore_deployed(Config& config, const std::string& project,
                      const std::shared_ptr<const journal::ProjectCode>& code, FileSystem& files);

}  // namespace weir
