#pragma once

#include "docs/shell.hpp"
#include "support/folders.hpp"
#include "support/temporary_folder.hpp"

namespace weir::testing {

void install_into(const std::string& prefix);
/// For CMake to build a program against that installation.
Environment environment_to_build_against(const std::string& prefix);

}  // namespace weir::testing
