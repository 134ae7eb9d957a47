#include "cli/client.hpp"

namespace weir::cli {

ExitStatus subscribe(const Arguments& arguments, FileSystem& files, Log& /*log*/) {
  return print_rows(request_for(arguments, Naming::Stream, "GET", "/v1/streams"), arguments, files);
}

}  // namespace weir::cli
