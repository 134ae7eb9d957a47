#include "plan/stream_uri.hpp"

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"

namespace weir::plan {
namespace {

constexpr std::string_view kScheme = "weir:/";

}  // namespace

StreamUri StreamUri::parse(std::string_view text, const Location& where) {
  if (text.starts_with("weir://") || text.starts_with("weirs://")) {
    fail_unsupported(where, "a binding to another runtime", "a stream in this one is weir:/project/Stream");
  }
  const std::size_t slash = text.find('/', kScheme.size());
  if (!text.starts_with(kScheme) || slash == std::string_view::npos || slash + 1 == text.size()) {
    fail_at(where, fmt::format("'{}' is not a stream URI", excerpt(text)),
            "write weir:/project/Stream or weir:/project/instance/Stream");
  }
  return {std::string(text.substr(kScheme.size(), slash - kScheme.size())),
          std::string(text.substr(slash + 1))};
}

std::string StreamUri::text() const { return fmt::format("{}{}/{}", kScheme, project, path); }

void fail_no_other_project(const std::string& wanted, const std::string& own, const Location& where) {
  fail_at(where, fmt::format("there is no project '{}'", wanted),
          fmt::format("this project stands alone, and is called '{}'", own));
}

}  // namespace weir::plan
