// `weir subscribe`, which prints the rows of a daemon's stream as they arrive.
#include "cli/client.hpp"

namespace weir::cli {

ExitStatus subscribe(const Arguments& arguments, FileSystem& files, Log& /*log*/) {
  net::HttpRequest request = request_for(arguments, UriScope::Stream, "GET", "/v1/streams");
  if (arguments.after) request.target += "?after=" + std::to_string(*arguments.after);
  return print_rows(std::move(request), arguments, files);
}

}  // namespace weir::cli
