#include "connectors/network/destination.hpp"

#include <algorithm>
#include <filesystem>

#include <boost/json/parse.hpp>
#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/secrets.hpp"
#include "base/text.hpp"
#include "connectors/common/cleartext.hpp"
#include "connectors/network/given_headers.hpp"
#include "connectors/network/web_socket.hpp"
#include "plan/stream_uri.hpp"

namespace weir::net {
namespace {

Tls tls_for(bool is_wanted, const ConnectorRequest& request) {
  const Setting* ca = request.settings.find("tls_ca");
  if (ca == nullptr) return is_wanted ? client_tls("") : nullptr;
  if (!is_wanted)
    fail_at(ca->where, "tls_ca is for https://, wss:// and weirs://, and this address has no TLS");
  try {
    return client_tls(std::filesystem::path(request.folder) / ca->text);
  } catch (const Error& error) {
    fail_at(ca->where, error.what());
  }
}

void add_handshake_headers(Destination& destination, const Settings& settings) {
  destination.own_headers =
      given_headers(settings, "upgrade sec-websocket-key sec-websocket-version sec-websocket-extensions");
  const bool is_exposed =
      !has_tls_elsewhere(settings) && !destination.tls && !destination.address.is_loopback();
  for (const auto& [name, value] : destination.own_headers) {
    const Setting& setting = *settings.find(std::string(kHeadersPrefix) + name);
    const bool is_credential =
        equal_ignoring_case(name, "authorization") || equal_ignoring_case(name, "cookie");
    if (is_exposed && (is_credential || !setting.variables.empty()))
      fail_in_the_clear(setting.where, "the header " + name, destination.address.host, "write wss://",
                        "add tls_elsewhere = true");

    if (is_credential) destination.secrets.push_back(value);
  }
}

void add_variables_as_secrets(std::vector<std::string>& secrets, const Settings& settings) {
  for (const Setting& setting : settings.all()) {
    if (setting.key == "send" || setting.key == "keep_alive.send" || setting.key.starts_with(kHeadersPrefix))
      secrets.insert(secrets.end(), setting.variables.begin(), setting.variables.end());
  }
  std::erase(secrets, "");
  std::ranges::sort(secrets, std::greater<>(), [](const std::string& secret) { return secret.size(); });
}

}  // namespace

Destination Destination::of_tcp(const ConnectorRequest& request) {
  const Setting& tcp = *request.settings.find("tcp");
  const Address address = Address::parse(tcp.text, tcp.where);
  return {"tcp://" + address.text(), address};
}

Destination Destination::of_web_socket(const ConnectorRequest& request) {
  const Setting& setting = *request.settings.find("websocket");
  Url url = Url::parse(setting.text, setting.where);
  if ((url.scheme != "ws" && url.scheme != "wss") || url.address.host.empty() || !url.user.empty())
    fail_at(setting.where, "a WebSocket's URL is ws://HOST/PATH or wss://HOST/PATH");
  url.address = Address::parse(url.address.text(), setting.where, url.scheme == "wss" ? "443" : "80");
  request.allow({"send", "tls_ca", "tls_elsewhere", "headers", std::string(kHeadersPrefix)});
  // The name leaves out the path and the query, as exchanges put API keys there.
  Destination destination{.name = fmt::format("{}://{}", url.scheme, url.address.text()),
                          .address = url.address,
                          .tls = tls_for(url.scheme == "wss", request),
                          .target = url.target};
  if (const Setting* send = request.settings.find("send"))
    destination.opening_messages = send->items.value_or(std::vector{send->text});
  add_handshake_headers(destination, request.settings);
  add_variables_as_secrets(destination.secrets, request.settings);
  return destination;
}

Destination Destination::of_http(const ConnectorRequest& request, const Url& url) {
  const Location& where = request.settings.find("http")->where;
  if ((url.scheme != "http" && url.scheme != "https") || url.address.host.empty() || !url.user.empty() ||
      !url.password.empty())
    fail_at(where, "an HTTP sink's URL is http://HOST/PATH or https://HOST/PATH",
            "credentials go in a header, such as headers.Authorization");
  const Address address = Address::parse(url.address.text(), where, url.scheme == "https" ? "443" : "80");
  return {.name = fmt::format("{}://{}", url.scheme, address.text()),
          .address = address,
          .tls = tls_for(url.scheme == "https", request)};
}

Destination Destination::of_daemon(const ConnectorRequest& request, std::string_view protocol) {
  const Setting& setting = *request.settings.find("uri");
  const plan::StreamUri uri = plan::StreamUri::parse(setting.text, setting.where);
  const Setting* token = request.settings.find("token");
  const Address address = Address::parse(uri.host, setting.where, kDaemonPort);
  if (!has_tls_elsewhere(request.settings) && token != nullptr && !uri.has_tls && !address.is_loopback())
    fail_in_the_clear(setting.where, "the peer's token", address.host, "write weirs://",
                      "add tls_elsewhere = true beside the token");
  return {setting.text,
          address,
          tls_for(uri.has_tls, request),
          percent_encoded(fmt::format("/v1/streams/{}/{}", uri.project, uri.path)),
          std::string(protocol),
          token == nullptr ? "" : token->text};
}

Task<std::shared_ptr<ByteStream>> Destination::connect(std::shared_ptr<Socket> socket,
                                                       Headers headers) const {
  co_await socket->connect(address, tls);
  if (on_connect) on_connect(socket);
  if (!is_web_socket()) co_return socket;
  const auto web_socket = std::make_shared<WebSocket>(socket, protocol);
  headers.emplace_back("User-Agent", "weir");
  if (!token.empty()) headers.emplace_back("Authorization", "Bearer " + token);
  headers.insert(headers.end(), own_headers.begin(), own_headers.end());
  if (offers_deflate) web_socket->offer_deflate();
  std::string host = address.text();
  if (address.port == (tls ? "443" : "80")) host.erase(host.rfind(':'));
  try {
    co_await web_socket->handshake(host, target, headers);
  } catch (const HttpError& refusal) {
    const std::string why =
        fmt::format("it answered {}: {}", refusal.status, error_in(masked(refusal.what())));
    if (refusal.status / 100 == 4 && refusal.status != 408 && refusal.status != 429) throw Refused(why);
    throw Error(why);
  }
  for (const std::string& message : opening_messages) co_await web_socket->write(message);
  if (is_binary) web_socket->send_binary();
  co_return web_socket;
}

std::string Destination::masked(std::string text) const {
  for (const std::string& secret : secrets) {
    for (std::size_t at = text.find(secret); at != std::string::npos;
         at = text.find(secret, at + kMask.size()))
      text.replace(at, secret.size(), kMask);
  }
  return text;
}

std::string error_in(std::string_view body) {
  boost::system::error_code malformed;
  const boost::json::value answer = boost::json::parse(body, malformed);
  const boost::json::value* error = answer.is_object() ? answer.get_object().if_contains("error") : nullptr;
  return error != nullptr && error->is_string() ? std::string(error->get_string()) : excerpt(body);
}

}  // namespace weir::net
