// `weir undeploy`, which ends a project in a daemon.
#include <fmt/core.h>

#include "cli/client.hpp"

namespace weir::cli {

ExitStatus undeploy(const Arguments& arguments, FileSystem& /*files*/, Log& log) {
  const net::HttpAnswer answer = net::ask(request_for(arguments, Naming::Project, "DELETE", "/v1/projects"));
  check(answer);
  log.info(
      fmt::format("project '{}' has ended", std::string_view(json_of(answer).at("project").as_string())));
  return ExitStatus::Done;
}

}  // namespace weir::cli
