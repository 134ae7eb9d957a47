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

/// For a URI that leads out of a project that stands alone.
[[noreturn]] void fail_no_other_project(const std::string& wanted, const std::string& own,
                                        const Location& where);

}  // namespace weir::plan
