#include "connectors/network/given_headers.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"

namespace weir::net {

bool has_header(const Headers& headers, std::string_view name) {
  return std::ranges::any_of(headers,
                             [&](const auto& header) { return equal_ignoring_case(header.first, name); });
}

void check_header_name(std::string_view name, const Headers& earlier, std::string_view reserved,
                       const Location& where) {
  constexpr std::string_view kTokenCharacters = "abcdefghijklmnopqrstuvwxyz0123456789!#$%&'*+-.^_`|~";
  const std::string lower = lower_case(name);
  if (lower.empty() || lower.find_first_not_of(kTokenCharacters) != std::string::npos)
    fail_at(where, "this is not the name of an HTTP header");
  if (std::ranges::count(words_of(fmt::format("connection content-length transfer-encoding {}", reserved)),
                         lower) != 0)
    fail_at(where, fmt::format("Weir sets the header {} itself", name));
  if (has_header(earlier, name)) fail_at(where, fmt::format("the header {} is given twice", name));
}

Headers given_headers(const Settings& settings, std::string_view reserved) {
  if (const Setting* bare = settings.find("headers"); bare != nullptr && !bare->text.empty())
    fail_at(bare->where, "'headers' takes names and their values",
            R"(write headers = { X-Api-Key = "${KEY}" })");
  Headers headers;
  for (const Setting& setting : settings.all()) {
    if (!setting.key.starts_with(kHeadersPrefix)) continue;
    const std::string name = setting.key.substr(kHeadersPrefix.size());
    check_header_name(name, headers, reserved, setting.where);
    if (std::ranges::any_of(setting.text,
                            [](unsigned char byte) { return (byte < ' ' && byte != '\t') || byte == 0x7F; }))
      fail_at(setting.where, fmt::format("the header {} has a line end or another control character", name));
    if (name.size() + setting.text.size() > kMaxHeaderBytes)
      fail_at(setting.where, fmt::format("a header may have at most {}", size_text(kMaxHeaderBytes)));
    headers.emplace_back(name, setting.text);
  }
  return headers;
}

}  // namespace weir::net
