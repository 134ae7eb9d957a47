#include "plan/stream_uri.hpp"

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"

namespace weir::plan {

StreamUri StreamUri::parse(std::string_view text, const Location& where) {
  StreamUri uri;
  uri.has_tls = text.starts_with("weirs://");
  const bool is_remote = uri.has_tls || text.starts_with("weir://");
  std::string_view rest = text.substr(std::min(text.size(), text.find('/') + (is_remote ? 2 : 1)));
  const auto take_part = [&rest] {
    const std::string part(rest.substr(0, rest.find('/')));
    rest.remove_prefix(std::min(rest.size(), part.size() + 1));
    return part;
  };
  if (is_remote) uri.host = take_part();
  if (uri.host.find('@') != std::string::npos)
    fail_at(where, "a stream URI cannot hold credentials", "give the daemon's token under [peers]");
  uri.project = take_part();
  uri.path = rest;
  if (!(is_remote ? !uri.host.empty() : text.starts_with("weir:/")) || uri.path.empty()) {
    fail_at(where, fmt::format("'{}' is not a stream URI", excerpt(masked_url(text))),
            is_remote ? "write weir://host:port/project/Stream"
                      : "write weir:/project/Stream or weir:/project/instance/Stream");
  }
  return uri;
}

std::string StreamUri::text() const {
  return fmt::format("{}:{}{}/{}/{}", has_tls ? "weirs" : "weir", host.empty() ? "" : "//", host, project,
                     path);
}

void fail_no_other_project(const StreamUri& wanted, const std::string& own, const Location& where) {
  fail_at(where,
          wanted.host.empty() ? fmt::format("there is no project '{}'", wanted.project)
                              : "only a runtime can bind to a daemon",
          fmt::format("this project stands alone, and is called '{}'", own));
}

}  // namespace weir::plan
