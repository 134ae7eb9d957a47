#include "connectors/http/http_settings.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "connectors/common/cleartext.hpp"
#include "connectors/network/given_headers.hpp"

namespace weir::net {
namespace {

constexpr std::string_view kReservedHeaders = "host";
constexpr std::size_t kLargestMaxReply = std::size_t{16} << 20U;

std::string content_type_of(const Format& format) {
  // One line of JSON Lines is a JSON document, which is what a server expects.
  if (format.name == "jsonl") return "application/json";
  return format.media_types.empty() ? "application/octet-stream" : format.media_types.front();
}

}  // namespace

HttpSinkSettings HttpSinkSettings::from(const ConnectorRequest& request, const Format& format) {
  request.allow({"method", "headers", std::string(kHeadersPrefix), "idempotency_header", "timeout",
                 "max_reply", "tls_ca", "tls_elsewhere"});
  const Settings& settings = request.settings;
  const Setting& http = *settings.find("http");
  const Url url = Url::parse(http.text, http.where);
  HttpSinkSettings sink{.destination = Destination::of_http(request, url),
                        .target = url.target,
                        .headers = given_headers(settings, kReservedHeaders)};
  const Address& address = sink.destination.address;
  if (!has_tls_elsewhere(settings) && !sink.destination.tls && !address.is_loopback() &&
      (!sink.headers.empty() || url.target.find('?') != std::string::npos))
    fail_in_the_clear(http.where, sink.headers.empty() ? "the URL's query" : "the headers", address.host,
                      "write https://", "add tls_elsewhere = true");

  if (const Setting* method = settings.find("method"))
    sink.method = method->one_of({"POST", "PUT", "PATCH", "DELETE"});
  if (const Setting* timeout = settings.find("timeout")) {
    sink.timeout = Duration(timeout->as_amount(Type::Interval));
    if (sink.timeout == Duration::zero()) fail_at(timeout->where, "timeout cannot be 0");
  }
  if (const Setting* max_reply = settings.find("max_reply")) {
    sink.max_reply = max_reply->as_size();
    if (sink.max_reply > kLargestMaxReply)
      fail_at(max_reply->where, fmt::format("max_reply can be at most {}", size_text(kLargestMaxReply)));
  }
  const Setting* key = settings.find("idempotency_header");
  if (key != nullptr && key->text != "true") sink.idempotency_header = key->text == "false" ? "" : key->text;
  if (key == nullptr || key->text != "false")
    check_header_name(sink.idempotency_header, sink.headers, kReservedHeaders,
                      key != nullptr ? key->where : http.where);

  std::string host = address.text();
  if (address.port == (sink.destination.tls ? "443" : "80")) host.erase(host.rfind(':'));
  sink.headers.emplace(sink.headers.begin(), "Host", host);
  if (!has_header(sink.headers, "User-Agent")) sink.headers.emplace_back("User-Agent", "weir");
  if (!has_header(sink.headers, "Content-Type"))
    sink.headers.emplace_back("Content-Type", content_type_of(format));
  return sink;
}

}  // namespace weir::net
