#pragma once

#include <string_view>

namespace weir::server {

/// A file of the console.
struct Asset {
  /// Empty for the page itself.
  std::string_view name;
  std::string_view content_type;
  std::string_view bytes;
};

}  // namespace weir::server
