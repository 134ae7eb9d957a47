#include "connectors/common/cleartext.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"

namespace weir {

bool is_loopback_host(std::string_view host) {
  const std::string name(host);
  if (in_addr four{}; ::inet_pton(AF_INET, name.c_str(), &four) == 1)
    return ntohl(four.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
  if (in6_addr six{}; ::inet_pton(AF_INET6, name.c_str(), &six) == 1) return IN6_IS_ADDR_LOOPBACK(&six);
  return name == "localhost";
}

bool has_tls_elsewhere(const Settings& settings) {
  const Setting* setting = settings.find("tls_elsewhere");
  return setting != nullptr && setting->as_flag();
}

void fail_in_the_clear(const Location& where, std::string_view secret, std::string_view host,
                       std::string_view how_to_use_tls, std::string_view how_to_allow) {
  fail_at(
      where,
      fmt::format("{} would cross the network in the clear, as {} is beyond loopback and has no TLS", secret,
                  excerpt(host)),
      fmt::format("{}; or, if a proxy or a tunnel encrypts the traffic, {}", how_to_use_tls, how_to_allow));
}

}  // namespace weir
