// Runs a shell command for a test, and captures its output and exit status.
#pragma once

#include <chrono>
#include <map>
#include <string>

namespace weir::testing {

using Environment = std::map<std::string, std::string>;

struct CommandResult {
  std::string output;
  std::string errors;
  int status = 0;
};

/// Runs a command with bash and pipefail, with no standard input. The built `weir` is on its PATH, and
/// $WEIR_SOURCE is the source tree. A command that outlasts `timeout` is ended, with status 124.
CommandResult run_in_shell(const std::string& command, const std::string& folder,
                           const Environment& environment = {},
                           std::chrono::seconds timeout = std::chrono::minutes(5));

}  // namespace weir::testing
