#include "connectors/nats/servers.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "connectors/common/cleartext.hpp"

namespace weir::nats {
namespace {

/// What follows the scheme and the credentials.
std::string_view address_in(std::string_view url) {
  url.remove_prefix(std::max(url.find("://") + 3, url.rfind('@') + 1));
  return url.substr(0, url.find_first_of("/?#"));
}

/// Returns the URL's host, in lower case. Throws a diagnostic for a bad port, which may be a password that
/// libnats would quote.
std::string host_in(std::string_view url, const Location& where) {
  const std::string_view address = address_in(url);
  const std::size_t colon = address.ends_with(']') ? std::string_view::npos : address.rfind(':');
  if (colon != std::string_view::npos && !std::ranges::all_of(address.substr(colon + 1), is_digit))
    fail_at(where, "the port of a NATS server must be a number");
  std::string host = lower_case(address.substr(0, colon));
  std::erase_if(host, [](char c) { return c == '[' || c == ']'; });
  return host;
}

}  // namespace

std::vector<std::string> Servers::with_connection_keys(std::vector<std::string> others) {
  others.insert(others.end(), {"user", "password", "token", "credentials", "tls_ca", "tls_cert", "tls_key",
                               "tls_elsewhere"});
  return others;
}

Servers Servers::from(const Setting& urls, const Settings& settings, const std::string& folder) {
  const auto text_of = [&](std::string_view key) {
    const Setting* setting = settings.find(key);
    return setting == nullptr ? "" : setting->text;
  };
  const auto path_of = [&](std::string_view key) {
    return text_of(key).empty() ? "" : (std::filesystem::path(folder) / text_of(key)).string();
  };
  Servers servers{.urls = urls.as_list(),
                  .user = text_of("user"),
                  .password = text_of("password"),
                  .token = text_of("token"),
                  .credentials = path_of("credentials"),
                  .tls_ca = path_of("tls_ca"),
                  .tls_cert = path_of("tls_cert"),
                  .tls_key = path_of("tls_key")};
  if (servers.urls.empty()) fail_at(urls.where, fmt::format("'{}' names no server", urls.key));
  servers.has_tls = servers.urls.front().starts_with("tls://");
  const std::string scheme = servers.has_tls ? "tls://" : "nats://";
  for (const std::string& url : servers.urls) {
    if (!url.starts_with(scheme) || url == scheme)
      fail_at(urls.where, "the URLs of NATS servers are all nats://HOST:PORT, or all tls://HOST:PORT");
  }
  servers.name = scheme + std::string(address_in(servers.urls.front()));
  // A credentials file does not count: it signs a challenge, and its key is never sent.
  const bool sends_secret =
      !servers.token.empty() || !servers.password.empty() || urls.text.find('@') != std::string::npos;
  servers.must_stay_on_loopback = !has_tls_elsewhere(settings) && !servers.has_tls && sends_secret;
  for (const std::string& url : servers.urls) {
    const std::string host = host_in(url, urls.where);
    if (servers.must_stay_on_loopback && !is_loopback_host(host))
      fail_in_the_clear(urls.where, "the token or password", host, "write tls://",
                        "add tls_elsewhere = true");
  }
  for (const char* key : {"tls_ca", "tls_cert", "tls_key"}) {
    if (const Setting* file = settings.find(key); file != nullptr && !servers.has_tls)
      fail_at(file->where, fmt::format("{} is for tls://, and these servers have no TLS", key));
  }
  for (const auto& [one, other] : {std::pair("user", "password"), std::pair("tls_cert", "tls_key")}) {
    if (text_of(one).empty() != text_of(other).empty())
      fail_at(urls.where, fmt::format("'{}' and '{}' go together", one, other));
  }
  return servers;
}

}  // namespace weir::nats
