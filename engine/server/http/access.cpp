#include "server/http/access.hpp"

#include <array>

#include <fmt/core.h>
#include <openssl/crypto.h>
#include <openssl/sha.h>

#include "base/text.hpp"

namespace weir::server {
namespace {

// Compares digests in constant time, so that timing reveals nothing about the token, not even its length.
bool is_token(std::string_view given, const std::string& token) {
  const auto digest_of = [](std::string_view text) {
    std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
    ::SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data());
    return digest;
  };
  return ::CRYPTO_memcmp(digest_of(given).data(), digest_of(token).data(), SHA256_DIGEST_LENGTH) == 0 &&
         !token.empty();
}

}  // namespace

void check_host(const net::HttpReader& request, const ServerSettings& settings) {
  const std::string host = lower_case(request.header("host").value_or(""));
  if (host.empty()) throw HttpError(400, "the request has no Host");
  const net::Address called = with_error_status(400, [&] { return net::Address::parse(host, {}, "80"); });
  const bool takes_any_name = !settings.listen.is_loopback() && settings.hosts.empty();
  if (!takes_any_name && !called.is_loopback() && std::ranges::count(settings.hosts, called.host) == 0)
    throw HttpError(403, fmt::format("this daemon is not called '{}'; [server] hosts lists its names",
                                     excerpt(called.host)));
}

void check_origin(const net::HttpReader& request) {
  const std::string host = lower_case(request.header("host").value_or(""));
  const std::string origin = lower_case(request.header("origin").value_or("http://" + host));
  const std::string_view site = request.header("sec-fetch-site").value_or("none");
  if ((origin != "http://" + host && origin != "https://" + host) ||
      (site != "none" && site != "same-origin"))
    throw HttpError(403, "a page of another site may not use this daemon");
}

void check_token(Exchange& exchange, const ServerSettings& settings, Access needed) {
  if (needed == Access::Open || settings.token.empty()) return;
  constexpr std::string_view kScheme = "bearer ";
  const std::string_view header = exchange.request().header("authorization").value_or("");
  const bool has_token = equal_ignoring_case(header.substr(0, kScheme.size()), kScheme);
  const std::string_view given = has_token ? trimmed(header.substr(kScheme.size())) : "";
  const bool may_write = is_token(given, settings.token);
  const bool may_read = is_token(given, settings.read_token);
  if (may_write || (may_read && needed == Access::Read)) return;
  if (may_read) throw HttpError(403, "this token allows only reading");
  exchange.headers.emplace_back("WWW-Authenticate", "Bearer");
  throw HttpError(
      401, has_token ? "the token is wrong" : "this daemon needs a token, as Authorization: Bearer TOKEN");
}

}  // namespace weir::server
