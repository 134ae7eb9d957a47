// Installs the built Weir into a folder, so that tests can compile programs against it.
#pragma once

#include "docs/shell.hpp"
#include "support/folders.hpp"
#include "support/temporary_folder.hpp"

namespace weir::testing {

void install_into(const std::string& prefix);
/// Returns the environment that CMake needs to build a program against the installation in `prefix`.
Environment environment_to_build_against(const std::string& prefix);

}  // namespace weir::testing
