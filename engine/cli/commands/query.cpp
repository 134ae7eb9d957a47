// `weir query`, which runs an ad-hoc query in a daemon and prints its rows.
#include "cli/client.hpp"

namespace weir::cli {

ExitStatus query(const Arguments& arguments, FileSystem& files, Log& /*log*/) {
  net::HttpRequest request = request_for(arguments, UriScope::Project, "POST", "/v1/query");
  set_body(request, "application/sql", arguments.sql);
  return print_rows(std::move(request), arguments, files);
}

}  // namespace weir::cli
