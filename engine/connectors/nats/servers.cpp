#include "connectors/nats/servers.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"

namespace weir::nats {

std::vector<std::string> Servers::keys_beside(std::vector<std::string> others) {
  others.insert(others.end(), {"user", "password", "token", "credentials", "tls_ca", "tls_cert", "tls_key"});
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
  Servers servers{urls.as_list(),
                  {},
                  false,
                  text_of("user"),
                  text_of("password"),
                  text_of("token"),
                  path_of("credentials"),
                  path_of("tls_ca"),
                  path_of("tls_cert"),
                  path_of("tls_key")};
  if (servers.urls.empty()) fail_at(urls.where, fmt::format("'{}' names no server", urls.key));
  servers.has_tls = servers.urls.front().starts_with("tls://");
  const std::string scheme = servers.has_tls ? "tls://" : "nats://";
  for (const std::string& url : servers.urls) {
    if (!url.starts_with(scheme) || url == scheme)
      fail_at(urls.where, "the URLs of NATS servers are all nats://HOST:PORT, or all tls://HOST:PORT");
  }
  const std::string& first = servers.urls.front();
  servers.name = scheme + first.substr(std::max(scheme.size(), first.rfind('@') + 1));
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

std::string subject_of(const Settings& settings, bool may_have_wildcards) {
  const Setting* subject = settings.find("subject");
  if (subject == nullptr) fail_at(settings.find("nats")->where, "'nats' needs the key subject");
  const std::string dotted = "." + subject->text + ".";
  if (dotted.find("..") != std::string::npos || dotted.starts_with(".$") ||
      std::ranges::any_of(dotted, [](unsigned char c) { return c <= ' '; }))
    fail_at(subject->where, fmt::format("'{}' is not a subject", excerpt(subject->text)),
            "write words with dots between, as in market.trades");
  if (!may_have_wildcards && dotted.find_first_of("*>") != std::string::npos)
    fail_at(subject->where, "a sink writes to one subject, so it can have no wildcard");
  return subject->text;
}

}  // namespace weir::nats
