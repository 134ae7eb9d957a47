// `weir undeploy`, which ends a project in a daemon.
#include <fmt/core.h>

#include "cli/client.hpp"

namespace weir::cli {

ExitStatus undeploy(const Arguments& arguments, FileSystem& /*files*/, Log& log) {
  const net::HttpResponse answer =
      net::send_request(request_for(arguments, UriScope::Project, "DELETE", "/v1/projects"));
  throw_if_failed(answer);
  log.info(
      fmt::format("project '{}' has ended", std::string_view(json_of(answer).at("project").as_string())));
  return ExitStatus::Done;
}

}  // namespace weir::cli
