// The URIs by which bindings name streams.
#pragma once

#include <string>
#include <string_view>

#include "base/source_file.hpp"

namespace weir::plan {

/// `weir:/project/instance/Stream`, or in another runtime `weir://host:port/project/instance/Stream`.
struct StreamUri {
  std::string project;
  std::string path;
  /// The host and port. Empty for a stream of this runtime.
  std::string host = {};
  /// Whether the scheme is `weirs://`.
  bool has_tls = false;

  /// Throws a diagnostic if `text` is not a stream URI.
  static StreamUri parse(std::string_view text, const Location& where);
  std::string text() const;
  bool is_in(const std::string& own_project) const { return host.empty() && project == own_project; }
};

/// Throws the diagnostic for a URI that names another project, when project `own` runs alone.
[[noreturn]] void fail_no_other_project(const StreamUri& wanted, const std::string& own,
                                        const Location& where);

}  // namespace weir::plan
