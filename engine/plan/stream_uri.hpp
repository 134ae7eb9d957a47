#pragma once

#include <string>
#include <string_view>

#include "base/source_file.hpp"

namespace weir::plan {

/// `weir:/project/instance/Stream`, or in another runtime `weir://host:port/project/instance/Stream`.
struct StreamUri {
  std::string project;
  std::string path;
  /// With its port. Empty for this runtime.
  std::string host = {};
  /// Whether it is `weirs://`.
  bool has_tls = false;

  /// Throws a diagnostic for anything else.
  static StreamUri parse(std::string_view text, const Location& where);
  std::string text() const;
  bool is_in(const std::string& own_project) const { return host.empty() && project == own_project; }
};

/// For a URI that leads out of a project that stands alone.
[[noreturn]] void fail_no_other_project(const StreamUri& wanted, const std::string& own,
                                        const Location& where);

}  // namespace weir::plan
