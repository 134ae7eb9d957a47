#pragma once

#include <string>
#include <string_view>

#include "base/source_file.hpp"

namespace weir::plan {

/// `weir:/project/instance/Stream`
struct StreamUri {
  std::string project;
  std::string path;

  /// Throws a diagnostic for anything else.
  static StreamUri parse(std::string_view text, const Location& where);
  std::string text() const;
};

}  // namespace weir::plan
