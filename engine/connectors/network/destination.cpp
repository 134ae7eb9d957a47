#include "connectors/network/destination.hpp"

#include <filesystem>

#include <boost/json/parse.hpp>
#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "connectors/common/cleartext.hpp"
#include "connectors/network/web_socket.hpp"
#include "plan/stream_uri.hpp"

namespace weir::net {
namespace {

Tls tls_for(bool is_wanted, const ConnectorRequest& request) {
  const Setting* ca = request.settings.find("tls_ca");
  if (ca == nullptr) return is_wanted ? client_tls("") : nullptr;
  if (!is_wanted) fail_at(ca->where, "tls_ca is for wss:// and weirs://, and this address has no TLS");
  try {
    return client_tls(std::filesystem::path(request.folder) / ca->text);
  } catch (const Error& error) {
    fail_at(ca->where, error.what());
  }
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
  const Setting* send = request.settings.find("send");
  // The name leaves out the path and the query, as exchanges put API keys there.
  return {.name = fmt::format("{}://{}", url.scheme, url.address.text()),
          .address = url.address,
          .tls = tls_for(url.scheme == "wss", request),
          .target = url.target,
          .first_message = send == nullptr ? std::nullopt : std::optional(send->text)};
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
  if (!is_web_socket()) co_return socket;
  const auto web_socket = std::make_shared<WebSocket>(socket, protocol);
  headers.emplace_back("User-Agent", "weir");
  if (!token.empty()) headers.emplace_back("Authorization", "Bearer " + token);
  std::string host = address.text();
  if (address.port == (tls ? "443" : "80")) host.erase(host.rfind(':'));
  try {
    co_await web_socket->handshake(host, target, headers);
  } catch (const HttpError& refusal) {
    throw Error(fmt::format("it answered {}: {}", refusal.status, error_in(refusal.what())));
  }
  if (first_message) co_await web_socket->write(*first_message);
  co_return web_socket;
}

std::string error_in(std::string_view body) {
  boost::system::error_code malformed;
  const boost::json::value answer = boost::json::parse(body, malformed);
  const boost::json::value* error = answer.is_object() ? answer.get_object().if_contains("error") : nullptr;
  return error != nullptr && error->is_string() ? std::string(error->get_string()) : excerpt(body);
}

}  // namespace weir::net
