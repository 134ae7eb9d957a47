#include "server/settings.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>

#include "base/text.hpp"
#include "connectors/common/cleartext.hpp"

namespace weir::server {
namespace {

std::string token_in(const Setting* setting) {
  if (setting == nullptr) return "";
  if (setting->text.empty() ||
      !std::ranges::all_of(setting->text, [](char c) { return c > ' ' && c <= '~'; }))
    fail_at(setting->where,
            fmt::format("'{}' must be one or more visible characters of ASCII", setting->key));
  return setting->text;
}

net::Tls tls_of(const Config& config) {
  const Setting* certificate = config.server.find("tls_cert");
  const Setting* key = config.server.find("tls_key");
  if (certificate == nullptr && key == nullptr) return nullptr;
  const Location& where = (certificate != nullptr ? certificate : key)->where;
  if (certificate == nullptr || key == nullptr) fail_at(where, "TLS needs both tls_cert and tls_key");
  const std::filesystem::path folder = config.folder();
  try {
    return net::server_tls(folder / certificate->text, folder / key->text);
  } catch (const Error& error) {
    fail_at(where, error.what());
  }
}

}  // namespace

ServerSettings ServerSettings::from(const Config& config) {
  const Settings& keys = config.server;
  keys.allow_only({"listen", "token", "read_token", "hosts", "tls_cert", "tls_key", "tls_elsewhere",
                   "max_body", "max_backlog", "max_query_memory", "max_connections", "max_queries",
                   "request_timeout"});
  ServerSettings server;
  if (const Setting* listen = keys.find("listen")) {
    server.listen = net::Address::parse(listen->text, listen->where);
    server.listen_at = listen->where;
  }
  server.token = token_in(keys.find("token"));
  server.read_token = token_in(keys.find("read_token"));
  if (server.token.empty() && !server.listen.is_loopback())
    fail_at(server.listen_at, "listening beyond loopback needs a token",
            "add token = \"${WEIR_TOKEN}\" to [server]");
  if (!server.read_token.empty() && (server.token.empty() || server.token == server.read_token))
    fail_at(keys.find("read_token")->where, "read_token needs a token beside it, and must differ from that");
  std::ranges::transform(config.server_hosts, std::back_inserter(server.hosts), lower_case);
  server.tls = tls_of(config);
  if (!has_tls_elsewhere(keys) && !server.tls && !server.listen.is_loopback())
    fail_in_the_clear(server.listen_at, "the token", server.listen.host,
                      "add tls_cert and tls_key to [server]", "add tls_elsewhere = true");

  if (const Setting* setting = keys.find("max_body")) server.max_body = setting->as_size();
  if (const Setting* setting = keys.find("max_backlog")) server.max_backlog = setting->as_size();
  if (const Setting* setting = keys.find("max_query_memory")) server.max_query_memory = setting->as_size();
  if (const Setting* setting = keys.find("max_connections"))
    server.max_connections = setting->as_amount(Type::Int);
  if (const Setting* setting = keys.find("max_queries")) server.max_queries = setting->as_amount(Type::Int);
  if (const Setting* setting = keys.find("request_timeout")) {
    server.request_timeout = std::chrono::nanoseconds(setting->as_amount(Type::Interval));
    if (server.request_timeout.count() == 0) fail_at(setting->where, "request_timeout cannot be 0");
  }
  return server;
}

}  // namespace weir::server
