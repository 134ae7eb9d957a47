// A static file of the web console, embedded in the program.
#pragma once

#include <string_view>

namespace weir::server {

struct Asset {
  /// The file's name, which is empty for the HTML page itself.
  std::string_view name;
  std::string_view content_type;
  std::string_view bytes;
};

}  // namespace weir::server
