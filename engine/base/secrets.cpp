#include "base/secrets.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"

namespace weir {
namespace {

constexpr std::size_t kMinUnquotedSecretBytes = 6;

/// The URL's scheme in lower case, or empty if it has none.
std::string scheme_of(std::string_view url) {
  const std::size_t end = url.find("://");
  const bool has_scheme = end != std::string_view::npos && end == url.find_first_of(":/?#@");
  return has_scheme ? lower_case(url.substr(0, end)) : "";
}

void replace_each(std::string& text, std::string_view old_part, std::string_view new_part) {
  for (std::size_t at = 0; (at = text.find(old_part, at)) != std::string::npos; at += new_part.size())
    text.replace(at, old_part.size(), new_part);
}

}  // namespace

std::string masked(std::string_view text, std::span<const SecretRange> secrets, std::size_t begin,
                   std::size_t end) {
  end = std::min(end, text.size());
  std::string shown;
  for (const SecretRange& secret : secrets) {
    const std::size_t from = std::max(secret.begin, begin);
    const std::size_t to = std::min(secret.end, end);
    if (from >= to) continue;
    shown.append(text.substr(begin, from - begin)).append(kMask);
    begin = to;
  }
  return shown.append(text.substr(begin, end - begin));
}

std::vector<SecretRange> secrets_in_url(std::string_view url) {
  const std::string scheme = scheme_of(url);
  const std::size_t authority = scheme.empty() ? 0 : url.find("://") + 3;
  const std::size_t path = std::min(url.find_first_of("/?#", authority), url.size());
  std::vector<SecretRange> secrets;
  std::size_t host = authority;
  if (const std::size_t at = url.rfind('@'); at != std::string_view::npos) {
    // A password with an unescaped '/' looks just like a path with an '@'.
    if (at > path) return {{authority, url.size()}};
    secrets.push_back({authority, at});
    host = at + 1;
  }
  // If the '@' was forgotten, the password stands where the port should.
  const std::size_t colon = url.find(':', url.substr(host).starts_with('[') ? url.find(']', host) : host);
  const std::string_view port = colon < path ? url.substr(colon + 1, path - colon - 1) : "";
  const bool is_port = std::ranges::all_of(port, is_digit) || port.starts_with("${");
  const bool is_web = scheme.starts_with("ws") || scheme.starts_with("http");
  const std::size_t last_shown = !is_port && !scheme.empty() ? colon
                                 : is_web                    ? path
                                                             : url.find_first_of("?#", path);
  if (last_shown < url.size()) secrets.push_back({last_shown + 1, url.size()});
  return secrets;
}

std::string masked_url(std::string_view url) { return masked(url, secrets_in_url(url)); }

void mask_value(std::string& message, std::string_view secret) {
  if (secret.empty()) return;
  if (secret.size() < kMinUnquotedSecretBytes)
    return replace_each(message, fmt::format("'{}'", excerpt(secret)), fmt::format("'{}'", kMask));
  replace_each(message, secret, kMask);
  replace_each(message, excerpt(secret), kMask);
}

}  // namespace weir
