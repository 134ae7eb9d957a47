// Recognizes a file that is not UTF-8 text by its first bytes, so that an error can say what the file is.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace weir {

struct NotText {
  std::string cause;
  std::string hint = {};
};

/// Returns nothing if the bytes may start text in UTF-8, or in another encoding that extends ASCII.
std::optional<NotText> why_not_text(std::string_view start);

}  // namespace weir
