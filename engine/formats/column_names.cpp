#include "formats/column_names.hpp"

#include <algorithm>
#include <array>
#include <span>

#include <fmt/core.h>
#include <utf8proc.h>

#include "base/text.hpp"
#include "formats/utf8.hpp"

namespace weir {
namespace {

// The most code points that one character decomposes into. U+FDFA has this many.
constexpr std::size_t kMaxDecomposition = 18;

void append_loosely(std::string& out, utf8proc_int32_t character) {
  std::array<utf8proc_int32_t, kMaxDecomposition> parts{};
  const auto options =
      static_cast<utf8proc_option_t>(UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD);
  const auto count = utf8proc_decompose_char(character, parts.data(), parts.size(), options, nullptr);
  for (const utf8proc_int32_t part :
       std::span(parts).first(std::clamp<utf8proc_ssize_t>(count, 0, parts.size()))) {
    const char category = *utf8proc_category_string(part);
    if (category != 'L' && category != 'M' && category != 'N') continue;
    std::array<utf8proc_uint8_t, 4> bytes{};
    out.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(part, bytes.data()));
  }
}

}  // namespace

std::string loose_name(std::string_view name) {
  std::string loose;
  while (!name.empty()) {
    utf8proc_int32_t character = 0;
    const auto size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(name.data()),
                                       std::ssize(name), &character);
    // A byte that is not UTF-8 may be a letter in another encoding, so it is kept.
    size > 0 ? append_loosely(loose, character) : loose.push_back(name.front());
    name.remove_prefix(size > 0 ? size : 1);
  }
  return loose;
}

bool is_name_of_date(std::string_view name) {
  const std::string loose = loose_name(name);
  return loose == "day" ||
         (loose.find("date") != std::string::npos && loose.find("update") == std::string::npos);
}

std::string missing_columns(const std::vector<std::string>& missing, const std::vector<std::string>& unused) {
  std::vector<std::string> parts;
  for (const std::string& name : missing) {
    const auto near = near_miss(name, unused);
    parts.push_back(near ? fmt::format("'{}' (though it has '{}')", name, excerpt(as_utf8(*near)))
                         : fmt::format("'{}'", name));
  }
  return joined(parts);
}

}  // namespace weir
