// `weir test`, which runs the TEST blocks of SQL files and prints a summary.
#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/job.hpp"
#include "tools/test/test_runner.hpp"

namespace weir::cli {

ExitStatus test(const Arguments& arguments, FileSystem& files, Log& log) {
  tools::TestRequest request{.paths = arguments.paths, .module_path = arguments.module_path};
  request.module_path.push_back(standard_modules());
  for (const std::string& plugin : arguments.plugins) request.registry.add_plugin(plugin);
  const auto output = files.create(std::string(kStandardStream));
  const auto [passed, failed, broken] = tools::run_tests(request, *output, files, log);
  output->close();
  if (passed + failed + broken == 0) fail_at({}, "there is no TEST in " + joined(arguments.paths));
  log.info(fmt::format("{} passed{}{}", counted(passed, "test"),
                       failed == 0 ? "" : fmt::format("; {} failed", failed),
                       broken == 0 ? "" : fmt::format("; {} could not run", broken)));
  return broken != 0 ? ExitStatus::Failed : failed != 0 ? ExitStatus::TestFailed : ExitStatus::Done;
}

}  // namespace weir::cli
