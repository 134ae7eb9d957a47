#include "formats/missing_columns.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "formats/utf8.hpp"

namespace weir {

std::string missing_columns(const std::vector<std::string>& missing, const std::vector<std::string>& spare) {
  std::vector<std::string> parts;
  for (const std::string& name : missing) {
    const auto near = near_miss(name, spare);
    parts.push_back(near ? fmt::format("'{}' (though it has '{}')", name, excerpt(as_utf8(*near)))
                         : fmt::format("'{}'", name));
  }
  return joined(parts);
}

}  // namespace weir
