#include "connectors/network/address.hpp"

#include <algorithm>
#include <charconv>

#include <boost/url/encode.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "connectors/common/cleartext.hpp"

namespace weir::net {

namespace urls = boost::urls;

// This does not use Boost.URL 1.81, which wraps large ports round, and refuses a name that starts like a
// number.
Address Address::parse(std::string_view text, const Location& where, std::string_view default_port) {
  const std::size_t colon = text.ends_with(']') ? std::string_view::npos : text.rfind(':');
  std::string_view host = text.substr(0, colon);
  const std::string_view given_port = colon == std::string_view::npos ? "" : text.substr(colon + 1);
  const std::string_view port = given_port.empty() ? default_port : given_port;
  const bool has_brackets = host.starts_with('[') && host.ends_with(']');
  if (has_brackets) host = host.substr(1, host.size() - 2);
  const bool is_host = has_brackets ? urls::parse_ipv6_address(host).has_value()
                                    : !host.empty() && std::ranges::all_of(host, urls::unreserved_chars);
  std::uint16_t number = 0;
  const auto [end, error] = std::from_chars(port.begin(), port.end(), number);
  if (!is_host || error != std::errc() || end != port.end())
    fail_at(where, fmt::format("'{}' is not an address", excerpt(masked_url(text))), "write HOST:PORT");
  return {lower_case(host), std::to_string(number)};
}

std::string Address::text() const {
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port)
                                             : fmt::format("[{}]:{}", host, port);
}

bool Address::is_loopback() const { return is_loopback_host(host); }

Url Url::parse(std::string_view text, const Location& where) {
  const auto url = urls::parse_uri(text);
  if (!url)
    fail_at(where, "this is not a URL", "characters such as '@', '|' and spaces are written like %40");
  const std::string target =
      fmt::format("{}{}", url->encoded_path().empty() ? "/" : "", std::string_view(url->encoded_target()));
  return {lower_case(url->scheme()),          url->user(), url->password(),
          {url->host_address(), url->port()}, url->path(), target};
}

std::string percent_encoded(std::string_view path) {
  return urls::encode(path, urls::unreserved_chars + urls::grammar::lut_chars('/'));
}

}  // namespace weir::net
